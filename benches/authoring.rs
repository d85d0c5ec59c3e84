//! The time from saving a rule file to the result of `treewright test` on it: `cargo bench --bench authoring`.

use std::fs;
use std::io::{self, BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const SAVES: usize = 21;

/// A file that imports the standard pack, and is another one for each number.
fn rules(number: usize) -> String {
    format!(
        r#"use treewright::sql

        rule subtract_negation {{
            Subtract(x, Negate(y)) if class_of(type_of(y)) == Integral => Add(x, y)

            example "{number} - (-b)" => "{number} + b"
            example "x - (-y)" unchanged
        }}"#
    )
}

fn report(what: &str, mut times: Vec<Duration>) {
    times.sort_unstable();
    println!("{what}: median {:.0?}, slowest {:.0?} of {SAVES}", times[SAVES / 2], times[SAVES - 1]);
}

fn main() -> io::Result<()> {
    let directory = tempfile::tempdir()?;
    let (file, draft) = (directory.path().join("mine.rules"), directory.path().join("draft"));
    let save = |number| fs::write(&draft, rules(number)).and_then(|()| fs::rename(&draft, &file));
    let test = || {
        let mut command = Command::new(env!("CARGO_BIN_EXE_treewright"));
        command.arg("test").arg(&file).stdout(Stdio::piped());
        command
    };

    let fresh = (0..SAVES).map(|number| {
        let start = Instant::now();
        save(number)?;
        assert!(test().output()?.status.success());
        Ok(start.elapsed())
    });
    report("treewright test", fresh.collect::<io::Result<_>>()?);

    let mut watcher = test().arg("--watch").spawn()?;
    let lines = watcher.stdout.take().into_iter().flat_map(|stdout| BufReader::new(stdout).lines());
    let mut results = lines.map_while(Result::ok).filter(|line| line.starts_with("examples:"));
    results.next();
    let watched = (SAVES..2 * SAVES).map(|number| {
        let start = Instant::now();
        save(number)?;
        results.next().filter(|line| line.ends_with(" 0 failed")).ok_or(io::ErrorKind::InvalidData)?;
        Ok(start.elapsed())
    });
    let watched: io::Result<_> = watched.collect();
    watcher.kill()?;
    watcher.wait()?;
    report("treewright test --watch", watched?);
    Ok(())
}
