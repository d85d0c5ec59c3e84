//! Reads the text of a `.clif` file. Cranelift's reader is made for its own tests, so this guards it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use cranelift_codegen::ir::Function;
use cranelift_codegen::{settings, verify_function};
use cranelift_reader::{Details, ParseOptions, parse_test};

/// The reader makes room for every number below that of a name such as `v7`.
const MAX_NUMBER: u64 = 4_000_000;

/// Why a text holds no valid functions.
#[derive(Debug)]
pub struct InputError {
    /// From 1.
    pub line: usize,
    /// What is wrong there.
    pub message: String,
}

/// The functions of a `.clif` file, each of which has passed Cranelift's verifier.
///
/// A panic within Cranelift is an error too, though the panic hook still sees it.
pub fn read_functions(text: &str) -> Result<Vec<Function>, InputError> {
    let text = text.trim_start_matches('\u{feff}');
    refuse_large_numbers(text)?;
    let parse = |text| without_panic(|| parse_test(text, ParseOptions::default()));
    let parsed = parse(text).map_err(|message| {
        let ends: Vec<_> = text.match_indices('\n').map(|(end, _)| end).collect();
        InputError { line: ends.partition_point(|end| parse(&text[..*end]).is_ok()) + 1, message }
    })?;
    let file = parsed
        .map_err(|error| InputError { line: error.location.line_number.max(1), message: error.message })?;
    file.functions.into_iter().map(|(function, details)| verified(function, &details)).collect()
}

fn verified(function: Function, details: &Details<'_>) -> Result<Function, InputError> {
    let flags = settings::Flags::new(settings::builder());
    let (location, message) = match without_panic(|| verify_function(&function, &flags)) {
        Ok(Ok(())) => return Ok(function),
        Ok(Err(errors)) => (details.map.location(errors.0[0].location), errors.0[0].message.clone()),
        Err(message) => (None, message),
    };
    Err(InputError { line: location.unwrap_or(details.location).line_number, message })
}

fn without_panic<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        format!("Cranelift cannot read this: {}", cause.unwrap_or("it gives no reason"))
    })
}

fn refuse_large_numbers(text: &str) -> Result<(), InputError> {
    for (line, content) in (1..).zip(text.lines()) {
        let code = content.split_once(';').map_or(content, |(code, _)| code);
        for word in code.split(|c: char| !c.is_alphanumeric() && !"_%#@".contains(c)) {
            let digits = word.trim_start_matches(|c: char| c.is_ascii_lowercase());
            let is_entity = ["v", "ss", "dss", "dt", "gv", "sig", "fn", "region"]
                .contains(&&word[..word.len() - digits.len()]);
            if is_entity && digits.parse().is_ok_and(|number: u64| number > MAX_NUMBER) {
                return Err(InputError {
                    line,
                    message: format!("the number of `{word}` is above {MAX_NUMBER}"),
                });
            }
        }
    }
    Ok(())
}
