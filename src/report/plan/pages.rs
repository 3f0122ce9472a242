//! A review as text for the terminal, or as Markdown for a pull request.

use unmoor_core::base::text::{self, one_line};
use unmoor_plan::danger::Danger;
use unmoor_plan::finding::{Finding, FindingKind};
use unmoor_plan::{Review, Status};

use super::{advice, blocks, causes, dangers};
use crate::report::commands;
use crate::report::markdown::escape;

const MOST_ADDRESSES: usize = 20;

/// A danger or a finding, in words.
struct Section {
    title: &'static str,
    subject: String,
    paragraphs: Vec<String>,
    hcl: Option<String>,
    commands: Vec<String>,
}

impl Section {
    fn of_danger(danger: &Danger) -> Self {
        Self {
            title: dangers::title(danger.kind()),
            subject: one_line(&danger.address),
            paragraphs: vec![dangers::why(&danger.hazard)],
            hcl: None,
            commands: danger.commands.iter().map(commands::of_plan).collect(),
        }
    }

    fn of_finding(finding: &Finding) -> Self {
        let subject = match finding.kind {
            FindingKind::Moved => finding.addresses.join(" -> "),
            FindingKind::Retyped if finding.addresses.len() == 2 => finding.addresses.join(" -> "),
            _ => text::some_of(&finding.addresses, MOST_ADDRESSES),
        };
        let mut paragraphs = vec![causes::why(&finding.cause)];
        paragraphs.extend(finding.advice.iter().map(advice::paragraph));
        Self {
            title: causes::title(finding.kind),
            subject: one_line(&subject),
            paragraphs,
            hcl: blocks::blocks_to_show(finding),
            commands: blocks::commands_to_show(finding),
        }
    }
}

fn sections(review: &Review) -> Vec<Section> {
    let mut sections: Vec<Section> = review.dangers.iter().map(Section::of_danger).collect();
    sections.extend(review.findings.iter().map(Section::of_finding));
    sections
}

fn summary(review: &Review) -> String {
    if review.status() == Status::Clean {
        return "This plan destroys and replaces nothing.".into();
    }
    let findings = text::count(review.findings.len(), "finding");
    let dangers = text::count(review.dangers.len(), "danger");
    let mut summary = format!("{findings} and {dangers}.");
    if review.dangers.is_empty() && review.findings.iter().all(Finding::is_mistake) {
        summary += " This plan destroys and replaces nothing.";
    }
    if review.status() == Status::Incomplete {
        summary += " The plan is incomplete, so there may be more.";
    }
    if !review.checked && review.findings.iter().any(Finding::has_cure) {
        summary += " The cure is unchecked: plan again with it, or run unmoor plan without a file.";
    }
    summary
}

/// `is_written` tells whether `--write` was given.
pub fn text(review: &Review, is_written: bool) -> String {
    let mut output = String::new();
    for Section {
        title,
        subject,
        paragraphs,
        hcl,
        commands,
    } in sections(review)
    {
        output += format!("{title}: {subject}").trim_end_matches([':', ' ']);
        output += "\n";
        for paragraph in &paragraphs {
            output += &format!("  {}\n", one_line(paragraph));
        }
        let mut code: Vec<&str> = hcl.as_deref().unwrap_or_default().lines().collect();
        code.extend(commands.iter().map(String::as_str));
        if !code.is_empty() {
            output += "\n";
        }
        for line in code {
            output += format!("    {line}").trim_end();
            output += "\n";
        }
        output += "\n";
    }
    output += &summary(review);
    if !is_written && review.findings.iter().any(|finding| finding.hcl().is_some()) {
        output += " --write FILE saves the blocks.";
    }
    output
}

pub fn markdown(review: &Review) -> String {
    let mut output = format!("## unmoor plan\n\n{}\n", summary(review));
    for Section {
        title,
        subject,
        paragraphs,
        hcl,
        commands,
    } in sections(review)
    {
        if subject.is_empty() {
            output += &format!("\n### {title}\n");
        } else {
            output += &format!("\n### {title}: {}\n", code_span(&subject));
        }
        for paragraph in &paragraphs {
            output += &format!("\n{}\n", escape(&one_line(paragraph)));
        }
        if let Some(hcl) = hcl {
            output += &format!("\n{}", text::fenced("hcl", &hcl));
        }
        if !commands.is_empty() {
            output += &format!("\n{}", text::fenced("sh", &commands.join("\n")));
        }
    }
    output
}

/// Inline code that no backtick inside can close.
fn code_span(code: &str) -> String {
    let ticks = "`".repeat(text::longest_backtick_run(code) + 1);
    let padding = if ticks.len() > 1 { " " } else { "" };
    format!("{ticks}{padding}{code}{padding}{ticks}")
}
