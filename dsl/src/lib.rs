//! The parser and type checker of the rule language.
