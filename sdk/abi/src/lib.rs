//! The contract between kernmux and its plugins: C tables and the JSON that they carry.
