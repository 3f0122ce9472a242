//! Monthly prices, in words.

pub(super) fn cents(dollars: f64) -> f64 {
    (dollars * 100.0).round() / 100.0
}

pub(super) fn cost(dollars: f64, unpriced: usize) -> String {
    let more = if unpriced == 0 {
        String::new()
    } else {
        format!(", and {unpriced} with no known price")
    };
    format!("about ${:.2} a month{more}", cents(dollars))
}
