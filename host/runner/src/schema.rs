//! JSON Schemas of the documents, generated from the types that read them.
//!
//! They describe the usual spelling, for editors. The reader also takes the looser forms that [`json`](crate::json)
//! lists.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Value, json};

use crate::document::{Profile, Recipe};
use crate::script::Script;

/// The schema of a recipe.
pub fn recipe_schema() -> Value {
    of::<Recipe>()
}

/// The schema of a profile.
pub fn profile_schema() -> Value {
    of::<Profile>()
}

/// The schema of a script.
pub fn script_schema() -> Value {
    of::<Script>()
}

fn of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with_transform(RecursiveTransform(only_known_and_free_keys));
    settings.into_generator().into_root_schema_for::<T>().to_value()
}

fn only_known_and_free_keys(schema: &mut Schema) {
    if schema.get("properties").is_some() {
        schema.insert("patternProperties".to_owned(), json!({"^(comment$|[$_])": true}));
        schema.insert("additionalProperties".to_owned(), false.into());
    }
}
