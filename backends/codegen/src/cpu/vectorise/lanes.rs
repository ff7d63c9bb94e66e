//! Questions about the lanes of a mask, and loops over them.

use crate::llvm::{Builder, IntPredicate, Opcode, Type, Value};

impl Builder {
    /// An integer with a bit for each lane.
    pub fn mask_bits(&self, mask: Value) -> Value {
        self.cast(Opcode::LLVMBitCast, mask, Type::int(mask.length() as u32))
    }

    pub fn any(&self, mask: Value) -> Value {
        let bits = self.mask_bits(mask);
        self.compare(IntPredicate::LLVMIntNE, bits, bits.ty().zero())
    }

    /// Runs `body` with the number of each active lane, in order.
    pub fn for_each_lane(&self, mask: Value, body: impl Fn(Value)) {
        let (word, length) = (Type::int(64), mask.length());
        if mask == mask.ty().constant(1) {
            return self.repeat(Value::u64(0), Value::u64(length as u64), body);
        }
        for start in (0..length).step_by(64) {
            let bits = self.fit(self.mask_bits(self.permute(mask, (start..length.min(start + 64)).map(Some))), word);
            let (before, each, done) = (self.block(), self.new_block("lane"), self.new_block("lanes_done"));
            self.branch(self.compare(IntPredicate::LLVMIntEQ, bits, word.zero()), done, each);
            self.move_to(each);
            let left = self.phi(word);
            body(self.add(self.intrinsic("cttz", &[word], &[left, Value::bool(true)]), Value::u64(start as u64)));
            let next = self.binary(Opcode::LLVMAnd, left, self.sub(left, Value::u64(1)));
            left.add_incoming(bits, before);
            left.add_incoming(next, self.block());
            self.branch(self.compare(IntPredicate::LLVMIntEQ, next, word.zero()), done, each);
            self.move_to(done);
        }
    }
}
