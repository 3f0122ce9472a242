//! Durations as Terraform writes them.

use std::time::Duration;

/// Far above any real wait, and low enough that adding it to a clock cannot overflow.
const LONGEST: Duration = Duration::from_secs(7 * 24 * 3600);

pub fn parse(text: &str) -> Result<Duration, String> {
    match in_units(text, &["h", "m", "s", "ms"]) {
        Some(duration) if duration <= LONGEST => Ok(duration),
        Some(_) => Err("the longest duration is 168h".into()),
        None => Err("write a duration like 90s, 20m or 1h30m".into()),
    }
}

/// An age is never added to a clock, and may be days long.
pub fn parse_age(text: &str) -> Result<Duration, String> {
    in_units(text, &["d", "h", "m", "s", "ms"]).ok_or_else(|| "write an age like 90m, 12h or 30d".into())
}

fn in_units(text: &str, known: &[&str]) -> Option<Duration> {
    let text = text.trim();
    let mut units = text
        .split(|c: char| c.is_ascii_digit() || c == '.' || c == ' ')
        .filter(|unit| !unit.is_empty());
    // humantime also knows `M`, and would read a mistyped 20M as twenty months.
    if units.clone().any(|unit| !known.contains(&unit)) {
        return None;
    }
    let spelled = if units.next().is_none() {
        format!("{text}s")
    } else {
        text.to_owned()
    };
    humantime::parse_duration(&spelled).ok()
}

pub fn show(duration: Duration) -> String {
    let rounded = if duration < Duration::from_secs(1) {
        Duration::from_millis(duration.subsec_millis().into())
    } else {
        Duration::from_secs(duration.as_secs())
    };
    humantime::format_duration(rounded).to_string().replace(' ', "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_terraform_durations_and_bare_seconds() {
        for (text, millis) in [
            ("90s", 90_000),
            (" 1h30m ", 5_400_000),
            ("45", 45_000),
            ("1.5s", 1500),
            ("0", 0),
        ] {
            assert_eq!(parse(text), Ok(Duration::from_millis(millis)), "{text}");
        }
        assert_eq!(show(Duration::from_millis(5_400_300)), "1h30m");
    }

    #[test]
    fn refuses_other_units_and_absurd_values() {
        for text in [
            "",
            "20M",
            "2d",
            "-5s",
            "1h30",
            "soon",
            "1e3",
            "999h",
            "99999999999999999999",
        ] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
