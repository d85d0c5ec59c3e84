//! Reads a `.clif` file, and prints its functions optimized.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs, panic};

use treewright::{Executor, Stop};
use treewright_ints::{optimize, read_functions, rules};

const USAGE: &str = "usage: optimize-clif [--no-rotate] [--slow-multiply] FILE.clif";

fn main() -> ExitCode {
    let mut executor = rules::simplify();
    let mut paths = Vec::new();
    for argument in env::args_os().skip(1) {
        match argument.to_str() {
            Some("--no-rotate") => executor = executor.with_param(rules::has_rotate(false)),
            Some("--slow-multiply") => executor = executor.with_param(rules::has_fast_multiply(false)),
            Some("--help" | "-h") => {
                println!("{USAGE}");
                return ExitCode::SUCCESS;
            }
            Some(option) if option.starts_with('-') => return misused(&format!("unknown option `{option}`")),
            _ => paths.push(PathBuf::from(argument)),
        }
    }
    let [path] = &paths[..] else { return misused("expected one file") };
    let Err(message) = print_optimized(path, &executor) else { return ExitCode::SUCCESS };
    eprintln!("error: {message}");
    ExitCode::FAILURE
}

fn misused(message: &str) -> ExitCode {
    eprintln!("error: {message}\n{USAGE}");
    ExitCode::from(2)
}

fn print_optimized(path: &Path, executor: &Executor) -> Result<(), String> {
    let name = path.display();
    let bytes = fs::read(path).map_err(|error| format!("{name}: {error}"))?;
    let text = str::from_utf8(&bytes).map_err(|error| {
        let line = bytes[..error.valid_up_to()].split(|byte| *byte == b'\n').count();
        format!("{name}:{line}: this is not UTF-8")
    })?;
    // A panic of Cranelift's reader comes back as an error, and is printed as one.
    panic::set_hook(Box::new(|_| {}));
    let functions = read_functions(text);
    drop(panic::take_hook());
    let functions = functions.map_err(|error| format!("{name}:{}: {}", error.line, error.message))?;
    let printed = functions.into_iter().map(|mut function| {
        let run = optimize(&mut function, executor);
        if run.stop != Stop::Done {
            eprintln!("warning: {name}: {} is optimized only in part: {}", function.name, run.stop);
        }
        function.to_string()
    });
    match io::stdout().write_all(printed.collect::<Vec<_>>().join("\n").as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(format!("cannot print: {error}")),
        _ => Ok(()),
    }
}
