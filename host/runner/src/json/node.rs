//! A lenient `serde` deserialiser over a parsed JSON value.

use std::borrow::Cow;
use std::fmt::{self, Display};

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, Error as _, IntoDeserializer, Visitor};

use super::keys::{Keys, is_free};
use super::tree::{Kind, Member, Value};
use crate::data::Number;
use crate::spelling;

/// The one struct that may be written as a string, which then stands for its first key.
const SHORTHAND: &str = "Program";

/// What is wrong, and where.
#[derive(Debug)]
pub(super) struct Fault {
    pub message: String,
    pub offset: Option<usize>,
}

impl Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Fault {}

impl de::Error for Fault {
    fn custom<T: Display>(message: T) -> Self {
        Self { message: message.to_string(), offset: None }
    }

    fn invalid_type(found: de::Unexpected, wanted: &dyn de::Expected) -> Self {
        match found {
            de::Unexpected::Seq => Self::custom(format_args!("expected {wanted}, found a list")),
            de::Unexpected::Map => Self::custom(format_args!("expected {wanted}, found an object")),
            de::Unexpected::Unit => Self::custom(format_args!("expected {wanted}, found null")),
            _ => Self::custom(format_args!("expected {wanted}, found {found}")),
        }
    }

    fn missing_field(key: &'static str) -> Self {
        Self::custom(format_args!("the key `{key}` is missing"))
    }

    fn duplicate_field(key: &'static str) -> Self {
        Self::custom(format_args!("the key `{key}` is given in two spellings"))
    }
}

/// The values that `value` stands for where a list belongs. As in XRT, an object of objects is its values in key order.
pub(super) fn items(value: Value) -> Vec<Value> {
    match value.kind() {
        Kind::List => value.elements().collect(),
        Kind::Object => {
            let mut members: Vec<_> = value.members().filter(|member| !is_free(&member.key)).collect();
            if !members.iter().all(|member| matches!(member.value.kind(), Kind::Object)) {
                return vec![value];
            }
            members.sort_by(|left, right| left.key.cmp(&right.key));
            members.into_iter().map(|member| member.value).collect()
        }
        _ => vec![value],
    }
}

#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    value: Value<'a>,
    keys: &'a Keys,
}

impl<'a> Node<'a> {
    pub fn new(value: Value<'a>, keys: &'a Keys) -> Self {
        Self { value, keys }
    }

    pub fn read<T: DeserializeOwned>(self) -> Result<T, Fault> {
        T::deserialize(self)
    }

    /// Gives this value's place to a fault that has none yet.
    fn here<T>(self, result: Result<T, Fault>) -> Result<T, Fault> {
        result.map_err(|fault| Fault { offset: fault.offset.or(Some(self.value.start())), ..fault })
    }

    fn expected<T>(self, what: impl Display) -> Result<T, Fault> {
        let found = match self.value.kind() {
            Kind::String(text) => format!("{:?}", text.chars().take(60).collect::<String>()),
            Kind::Number(digits) => digits.chars().take(60).collect(),
            Kind::Boolean(flag) => flag.to_string(),
            Kind::Object => "an object".to_owned(),
            Kind::List => "a list".to_owned(),
            Kind::Null => "null".to_owned(),
        };
        self.here(Err(Fault::custom(format_args!("expected {what}, found {found}"))))
    }

    /// The text of a string or a number.
    fn text(self) -> Option<Cow<'a, str>> {
        match self.value.kind() {
            Kind::String(text) => Some(text),
            Kind::Number(digits) => Some(digits.into()),
            _ => None,
        }
    }

    fn number(self) -> Option<Number> {
        self.text()?.parse().ok()
    }

    fn visit_object<'de, V: Visitor<'de>>(self, known: Option<&[&str]>, visitor: V) -> Result<V::Value, Fault> {
        let Kind::Object = self.value.kind() else { return self.expected("an object") };
        self.visit_members(self.keys.select(self.value, known)?.into_iter(), visitor)
    }

    fn visit_members<'de, V: Visitor<'de>>(
        self,
        members: impl Iterator<Item = Member<'a>>,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let entries = members.map(|Member { key, value, .. }| (key, Node { value, ..self }));
        self.here(visitor.visit_map(MapDeserializer::new(entries)))
    }
}

impl IntoDeserializer<'_, Fault> for Node<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! integers {
    ($($method:ident $visit:ident $type:ty),*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
            match self.number().and_then(Number::whole).map(<$type>::try_from) {
                Some(Ok(number)) => self.here(visitor.$visit(number)),
                Some(Err(_)) => self.expected(format_args!("a number from {} to {}", <$type>::MIN, <$type>::MAX)),
                None => self.expected("a whole number"),
            }
        }
    )*};
}

impl<'de> de::Deserializer<'de> for Node<'_> {
    type Error = Fault;

    integers!(
        deserialize_u8 visit_u8 u8, deserialize_u16 visit_u16 u16, deserialize_u32 visit_u32 u32,
        deserialize_u64 visit_u64 u64, deserialize_i32 visit_i32 i32, deserialize_i64 visit_i64 i64
    );

    serde::forward_to_deserialize_any! { i8 i16 char bytes byte_buf unit unit_struct tuple tuple_struct identifier }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.here(match self.value.kind() {
            Kind::String(text) => visitor.visit_str(&text),
            Kind::Number(_) => match self.number() {
                Some(Number::Integer(number)) => match (u64::try_from(number), i64::try_from(number)) {
                    (Ok(number), _) => visitor.visit_u64(number),
                    (_, Ok(number)) => visitor.visit_i64(number),
                    _ => visitor.visit_i128(number),
                },
                Some(Number::Real(number)) => visitor.visit_f64(number),
                None => self.expected("a number in range"),
            },
            Kind::Boolean(flag) => visitor.visit_bool(flag),
            Kind::Object => self.visit_members(self.value.members(), visitor),
            Kind::List => self.deserialize_seq(visitor),
            Kind::Null => visitor.visit_unit(),
        })
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match (self.value.kind(), self.text().map(|text| spelling::plain(&text)).as_deref()) {
            (Kind::Boolean(flag), _) => visitor.visit_bool(flag),
            (_, Some("true")) => visitor.visit_bool(true),
            (_, Some("false")) => visitor.visit_bool(false),
            _ => match self.number().and_then(Number::whole) {
                Some(bit @ (0 | 1)) => visitor.visit_bool(bit == 1),
                _ => self.expected("true or false"),
            },
        }
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_f64(visitor)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.number().map_or_else(|| self.expected("a number"), |number| self.here(visitor.visit_f64(number.real())))
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.text().map_or_else(|| self.expected("a string"), |text| self.here(visitor.visit_str(&text)))
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.here(if matches!(self.value.kind(), Kind::Null) { visitor.visit_none() } else { visitor.visit_some(self) })
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Fault> {
        self.here(visitor.visit_newtype_struct(self))
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let nodes = items(self.value).into_iter().map(|value| Node { value, ..self });
        self.here(visitor.visit_seq(SeqDeserializer::new(nodes)))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.visit_object(None, visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(self, name: &str, keys: &[&str], visitor: V) -> Result<V::Value, Fault> {
        if name == SHORTHAND && matches!(self.value.kind(), Kind::String(_)) {
            return visitor.visit_map(MapDeserializer::new(std::iter::once((keys[0], self))));
        }
        self.visit_object(Some(keys), visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, names: &[&str], visitor: V) -> Result<V::Value, Fault> {
        let Some(text) = self.text() else { return self.expected(format_args!("one of {}", names.join(", "))) };
        let exact = names.iter().find(|name| **name == text);
        self.here(match exact.or_else(|| names.iter().find(|name| spelling::plain(name) == spelling::plain(&text))) {
            Some(&name) => visitor.visit_enum(name.into_deserializer()),
            None => Err(Fault::custom(format_args!(
                "unknown value `{text}`; {}",
                spelling::choices(&text, names.iter().copied())
            ))),
        })
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_unit()
    }
}
