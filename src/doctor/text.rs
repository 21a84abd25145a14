//! The report as text, short enough to paste: a line for each rule, and detail only for what failed.

use std::fmt::{self, Display, Formatter};

use indexmap::IndexMap;

use super::{CheckResult, Exe, Failure, Report, Section, Verification};

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "quarterstep {}\n{}", self.version, self.exe)?;
        self.write_checks(f)?;
        if !self.verifications.is_empty() {
            writeln!(f, "Verification at {} fps", self.fps.unwrap_or_default())?;
            self.verifications.iter().try_for_each(|verification| writeln!(f, "  {verification}"))?;
            writeln!(f)?;
        }
        if !self.left_out.is_empty() {
            writeln!(f, "Left out")?;
            self.left_out.iter().try_for_each(|it| writeln!(f, "  {}: {}", it.rule, it.reason))?;
            writeln!(f)?;
        }
        match &self.refusal {
            None => writeln!(f, "A playable patch can be made."),
            Some(refusal) => {
                writeln!(f, "No playable patch can be made: {refusal}")?;
                refusal.help.iter().try_for_each(|help| writeln!(f, "Next: {help}"))
            }
        }
    }
}

impl Report {
    fn write_checks(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut by_rule = IndexMap::<String, Vec<&CheckResult>>::new();
        for check in &self.checks {
            let owner = if let [only] = &check.rules[..] { only } else { "(shared by rules)" };
            by_rule.entry(owner.to_owned()).or_default().push(check);
        }
        let Some(width) = by_rule.keys().map(|rule| rule.chars().count()).max() else { return Ok(()) };
        writeln!(f, "Checks")?;
        for (rule, checks) in by_rule {
            let passed = checks.iter().filter(|check| check.passed).count();
            let result = if passed == checks.len() { "ok" } else { "FAILED" };
            writeln!(f, "  {rule:width$}  {result}, {passed} of {} hold", checks.len())?;
            for CheckResult { subject, failure, code, .. } in checks {
                failure.iter().try_for_each(|failure| writeln!(f, "    {subject}: {failure}"))?;
                code.iter().try_for_each(|line| writeln!(f, "      {line}"))?;
            }
        }
        writeln!(f)
    }
}

impl Display for Exe {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}, {} bytes\n  SHA-1    {}\n  SHA-256  {}", self.name, self.size, self.sha1, self.sha256)?;
        writeln!(f, "  build    {}", self.build.as_ref().map_or("not known".to_owned(), ToString::to_string))?;
        self.entry.iter().try_for_each(|entry| writeln!(f, "  entry    {entry}"))?;
        self.sections.iter().try_for_each(|Section { name, address, size, access }| {
            writeln!(f, "  section  {name:8} {address} size {size:#X} {access}")
        })
    }
}

impl Display for Verification {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}, {} frames", self.name, self.status, self.frames)?;
        self.why.iter().try_for_each(|why| write!(f, ": {why}"))
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.place.iter().try_for_each(|place| write!(f, " ({place})"))
    }
}
