//! What a search shows for a rule that is wrong.

use super::Flaw;

/// A case and an input on which a rule is wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counterexample {
    /// What goes wrong.
    pub reason: String,
    /// The case with its input. For SQL, a script.
    pub input: String,
    /// What the rule makes of it.
    pub rewritten: String,
    /// The result of the original.
    pub expected: String,
    /// The result after the rule.
    pub actual: String,
    /// The input of an `example` on which the rule must not fire, if the case is a term.
    pub(crate) example: Option<String>,
}

impl Counterexample {
    /// A counterexample from the flaw, the texts before and after the rule, and the results of both.
    pub fn new(flaw: &Flaw, [input, rewritten]: [String; 2], [expected, actual]: [String; 2]) -> Self {
        Self { reason: flaw.reason.clone(), input, rewritten, expected, actual, example: None }
    }

    /// The same, under these settings of parameters, each a `name = value`.
    pub(crate) fn with_settings(mut self, settings: &[String]) -> Self {
        let lines: String = settings.iter().map(|one| format!("-- with: {one}\n")).collect();
        self.example.iter_mut().chain([&mut self.input]).for_each(|text| text.insert_str(0, &lines));
        self
    }

    /// An `example` to paste into the rule, which fails for as long as the rule fires on this case.
    pub fn example(&self) -> Option<String> {
        let input = self.example.as_ref()?;
        Some(if input.contains(['"', '\\', '\n']) && !input.contains("\"\"\"") {
            format!("example \"\"\"\n    {}\n\"\"\" unchanged", input.replace('\n', "\n    "))
        } else {
            let escaped = input.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
            format!("example \"{escaped}\" unchanged")
        })
    }

    /// Both texts, and both results side by side.
    pub fn evidence(&self) -> String {
        let indented = |text: &str| text.lines().map(|line| format!("    {line}\n")).collect::<String>();
        let left: Vec<&str> = ["before"].into_iter().chain(self.expected.lines()).collect();
        let right: Vec<&str> = ["after"].into_iter().chain(self.actual.lines()).collect();
        let width = left.iter().map(|line| line.chars().count()).max().unwrap_or(0);
        let rows = (0..left.len().max(right.len())).map(|at| {
            let [left, right] = [&left, &right].map(|side| side.get(at).copied().unwrap_or(""));
            format!("\n    {left:width$}  |  {right}").trim_end().to_owned()
        });
        format!(
            "{}  becomes\n{}{}",
            indented(&self.input),
            indented(&self.rewritten),
            rows.collect::<String>()
        )
    }
}

impl std::fmt::Display for Counterexample {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}\n\n{}", self.reason, self.evidence())
    }
}
