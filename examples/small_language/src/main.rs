//! `small-language FILE INPUT` warns about a program, compiles it and runs it.

use std::process::ExitCode;

use small_language::{Problem, check_and_simplify, compile, parse, run};

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let outcome = match &arguments[..] {
        [path, input] if let Ok(input) = input.parse() => match std::fs::read_to_string(path) {
            Ok(source) => {
                execute(path, &source, input).map_err(|error| format!("{path}:{}", error.describe(&source)))
            }
            Err(error) => Err(format!("{path}: {error}")),
        },
        _ => Err("expected a file, and a number for its `input`".into()),
    };
    let Err(message) = outcome else { return ExitCode::SUCCESS };
    eprintln!("error: {message}");
    ExitCode::FAILURE
}

fn execute(path: &str, source: &str, input: i64) -> Result<(), Problem> {
    let (program, warnings) = check_and_simplify(&parse(source)?)?;
    for warning in warnings {
        eprintln!("warning: {path}:{}", warning.describe(source));
    }
    run(&compile(&program)?, input, |number| println!("{number}"))
}
