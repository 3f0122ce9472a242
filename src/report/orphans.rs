//! What `unmoor orphans` found, as text, JSON or Markdown.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use itertools::Itertools;
use serde_json::{Value, json};
use unmoor_core::base::error::Result;
use unmoor_core::base::exit::Exit;
use unmoor_core::base::{duration, text};
use unmoor_core::guard::liveness::Doubt;
use unmoor_core::kinds::load_balancer::short_name;
use unmoor_core::kinds::outside_vpc::accelerators::ACCELERATOR_REGION;
use unmoor_core::kinds::{Also, PRICES_DATE};
use unmoor_core::orphans::{Orphan, PricedLeftover, Scans};
use unmoor_core::snapshot::Snapshot;

use super::commands::Speller;
use super::markdown::escape;
use super::outcome::Outcome;
use super::prices::{cents, cost};
use super::teardown::Report;
use super::{conditions, reasons, remains};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Markdown,
}

pub struct Swept {
    pub cluster: String,
    pub region: String,
    pub vpc_id: Option<String>,
    pub result: Result<Report>,
}

pub struct Findings {
    pub scans: Scans,
    not_checked: BTreeSet<String>,
    place: String,
    speller: Speller,
    /// `None` without `--yes`.
    pub sweeps: Option<Vec<Swept>>,
}

impl Findings {
    pub fn new(scans: Scans, snapshots: &[Snapshot], speller: Speller) -> Self {
        let regions = match snapshots {
            [only] => only.region.clone(),
            _ => text::count(snapshots.len(), "region"),
        };
        let account = snapshots.first().map_or("", |snapshot| &snapshot.account);
        Self {
            not_checked: not_checked(&scans, snapshots.len()),
            scans,
            place: format!("{regions} of account {account}"),
            speller,
            sweeps: None,
        }
    }

    fn exit(&self) -> Exit {
        let Some(sweeps) = &self.sweeps else {
            return self.scans.exit(None);
        };
        let exits = sweeps
            .iter()
            .map(|swept| swept.result.as_ref().map_or(Exit::Failed, |report| report.exit))
            .collect_vec();
        self.scans.exit(Some(exits.as_slice()))
    }

    /// `also` is what was asked for. The printed commands add what else a sweep could delete, but for data.
    pub fn outcome(&self, format: Format, also: &[Also]) -> Result<Outcome> {
        match format {
            Format::Json => Outcome::json(self.exit(), &self.json(also)),
            Format::Text => Ok(Outcome::text(self.exit(), &self.text(also))),
            Format::Markdown => Ok(Outcome::text(self.exit(), &self.markdown(also))),
        }
    }

    /// `None` if it would delete nothing.
    fn command(&self, orphan: &Orphan, requested: &[Also]) -> Option<String> {
        let speller = self.speller.in_region(&orphan.region);
        // The sweep takes only names that EKS does.
        if orphan.doubt == Some(Doubt::NotAnEksName) {
            return None;
        }
        if orphan.doubt.is_some() {
            let preview = speller.sweep_preview(&orphan.name, orphan.vpc_ids().first()?);
            return Some(format!("# if it is dead, see what would go: {preview}"));
        }
        speller.lines(&orphan.sweep(requested)?).pop()
    }

    /// For what unmoor never deletes.
    fn by_hand(&self, orphan: &Orphan, leftover: &PricedLeftover) -> Option<String> {
        self.speller
            .in_region(&orphan.region)
            .lines(leftover.entry.cure.as_ref()?)
            .pop()
    }

    fn json(&self, requested: &[Also]) -> Value {
        let clusters = self
            .scans
            .dead
            .iter()
            .map(|orphan| self.cluster_json(orphan, requested))
            .collect_vec();
        let doubtful = self
            .scans
            .doubtful
            .iter()
            .map(|orphan| self.cluster_json(orphan, requested))
            .collect_vec();
        json!({
            "status": self.scans.status(),
            "prices_date": PRICES_DATE,
            "monthly_usd": cents(total(&self.scans.dead)),
            "clusters": clusters,
            "doubtful": doubtful,
            "remains": remains::document(&self.scans.remains, &self.speller),
            "not_checked": self.not_checked,
            "notes": self.notes(),
            "sweeps": self.sweeps.iter().flatten().map(sweep_json).collect_vec(),
        })
    }

    fn cluster_json(&self, orphan: &Orphan, requested: &[Also]) -> Value {
        let leftovers = orphan
            .leftovers
            .iter()
            .map(|leftover| self.leftover_json(orphan, leftover))
            .collect_vec();
        let mut cluster = json!({
            "name": orphan.name,
            "region": orphan.region,
            "age_seconds": orphan.age().map(|age| age.as_secs()),
            "monthly_usd": cents(orphan.monthly()),
            "unpriced": unpriced([orphan]),
            "command": self.command(orphan, requested),
            "leftovers": leftovers,
        });
        if let Some(reason) = &orphan.doubt {
            cluster["reason"] = conditions::doubt(reason).into();
        }
        cluster
    }

    fn leftover_json(&self, orphan: &Orphan, leftover: &PricedLeftover) -> Value {
        json!({
            "kind": leftover.entry.kind.label(),
            "id": leftover.entry.id,
            "vpc_id": leftover.vpc_id,
            "proof": proof(leftover),
            "age_seconds": leftover.age.map(|age| age.as_secs()),
            "monthly_usd": leftover.monthly.map(cents),
            "also": leftover.also().map(|also| also.0),
            "command": self.by_hand(orphan, leftover),
        })
    }

    fn commands(&self, orphan: &Orphan, requested: &[Also]) -> Vec<String> {
        let mut commands = Vec::new();
        if self.sweeps.is_none() || orphan.doubt.is_some() {
            commands.extend(self.command(orphan, requested));
        }
        commands.extend(
            orphan
                .leftovers
                .iter()
                .filter_map(|leftover| self.by_hand(orphan, leftover)),
        );
        commands
    }

    fn text(&self, requested: &[Also]) -> String {
        let mut output = String::new();
        for orphan in &self.scans.dead {
            output += &self.cluster_text(orphan, requested);
        }
        if !self.scans.doubtful.is_empty() {
            output += "Doubtful, and never swept by --yes:\n\n";
        }
        for orphan in &self.scans.doubtful {
            output += &self.cluster_text(orphan, requested);
        }
        output += &remains::plain(&self.scans.remains, &self.speller);
        output + &self.sweep_reports() + &self.summary()
    }

    fn cluster_text(&self, orphan: &Orphan, requested: &[Also]) -> String {
        let mut output = format!("{}\n", text::one_line(&heading(orphan)));
        for leftover in &orphan.leftovers {
            let [price, age, what, proof] = row(leftover);
            output += &format!(
                "  {price:>9}  {age:>7}  {}\n",
                text::one_line(&format!("{what}: {proof}"))
            );
        }
        for command in self.commands(orphan, requested) {
            output += &format!("  {command}\n");
        }
        output + "\n"
    }

    fn markdown(&self, requested: &[Also]) -> String {
        let mut output = format!(
            "# Leftovers of dead clusters\n\n{}\n",
            escape(&self.summary()).replace('\n', "\n\n")
        );
        for (title, orphans) in [("", &self.scans.dead), ("Doubtful: ", &self.scans.doubtful)] {
            for orphan in orphans {
                output += &format!(
                    "\n## {title}{}\n\n| Monthly | Age | Resource | Proof |\n|-:|-:|-|-|\n",
                    escape(&heading(orphan))
                );
                for leftover in &orphan.leftovers {
                    output += &format!(
                        "| {} |\n",
                        row(leftover).map(|cell| escape(&text::one_line(&cell))).join(" | ")
                    );
                }
                let commands = self.commands(orphan, requested);
                if !commands.is_empty() {
                    output += &format!("\n{}", text::fenced("sh", &commands.join("\n")));
                }
            }
        }
        output += &remains::markdown(&self.scans.remains, &self.speller);
        if self.sweeps.is_some() {
            output += &format!("\n## Sweeps\n\n{}", text::fenced("text", &self.sweep_reports()));
        }
        output
    }

    fn sweep_reports(&self) -> String {
        let mut output = String::new();
        for Swept {
            cluster,
            region,
            vpc_id,
            result,
        } in self.sweeps.iter().flatten()
        {
            let report = match result {
                Ok(report) => report.text(),
                Err(error) => format!("error: {}", text::one_line(&error.message)),
            };
            output += &format!(
                "Sweep of {cluster} in {}:\n{report}\n\n",
                vpc_id.as_ref().unwrap_or(region)
            );
        }
        output
    }

    /// What limits the scan without making it incomplete.
    fn notes(&self) -> Vec<String> {
        let is_named_already = self
            .scans
            .locked_regions
            .iter()
            .any(|region| region == ACCELERATOR_REGION);
        if !self.scans.accelerators_are_locked || is_named_already {
            return Vec::new();
        }
        vec![format!(
            "Accelerators were not listed: AWS lists them in {ACCELERATOR_REGION}, \
             where a service control policy denies it."
        )]
    }

    fn summary(&self) -> String {
        let leftovers = self.scans.dead.iter().map(|orphan| orphan.leftovers.len()).sum();
        let mut summary = match self.scans.dead.len() {
            0 if !self.scans.remains.is_empty() => format!("Nothing was found for a sweep in {}.", self.place),
            0 if self.not_checked.is_empty() => format!("No dead cluster has leftovers in {}.", self.place),
            0 => format!("No leftovers were found in {}, but the scan is incomplete.", self.place),
            dead => format!(
                "{}{} left {} in {}: {}.\nThese are estimates, \
                 from list prices in us-east-1 of {}, without traffic or discounts.",
                if self.sweeps.is_some() {
                    "Before the sweeps above: "
                } else {
                    ""
                },
                text::count(dead, "dead cluster"),
                text::count(leftovers, "resource"),
                self.place,
                cost(total(&self.scans.dead), unpriced(&self.scans.dead)),
                PRICES_DATE
            ),
        };
        if !self.scans.doubtful.is_empty() {
            summary += &format!(
                "\nDoubtful: {}, {}.",
                text::count(self.scans.doubtful.len(), "cluster"),
                cost(total(&self.scans.doubtful), unpriced(&self.scans.doubtful))
            );
        }
        summary += &remains::summary(&self.scans.remains);
        if !self.not_checked.is_empty() {
            summary += &format!(
                "\nThese were not checked: {}.",
                text::one_line(&text::some_of(&self.not_checked, 30))
            );
        }
        if self.scans.gaps.iter().any(|(_, gap)| gap.is_denial()) {
            summary += " See `unmoor policy orphans`.";
        }
        if !self.scans.locked_regions.is_empty() {
            summary += " To leave regions out, name the others with --regions.";
        }
        for note in self.notes() {
            summary += &format!("\n{note}");
        }
        summary
    }
}

/// Each cause once, with its regions if several were scanned.
fn not_checked(scans: &Scans, regions_scanned: usize) -> BTreeSet<String> {
    let mut regions_by_gap: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for (region, gap) in &scans.gaps {
        regions_by_gap.entry(reasons::gap(gap)).or_default().push(region);
    }
    let mut lines = BTreeSet::new();
    for (gap, regions) in regions_by_gap {
        lines.insert(if regions_scanned > 1 {
            format!("{gap} (in {})", regions.join(", "))
        } else {
            gap
        });
    }
    if !scans.locked_regions.is_empty() {
        lines.insert(format!(
            "{} (a service control policy denies eks:ListClusters there)",
            scans.locked_regions.join(", ")
        ));
    }
    lines
}

fn sweep_json(
    Swept {
        cluster,
        region,
        vpc_id,
        result,
    }: &Swept,
) -> Value {
    json!({
        "cluster": cluster,
        "region": region,
        "vpc_id": vpc_id,
        "report": result.as_ref().ok(),
        "error": result.as_ref().err().map(ToString::to_string),
    })
}

fn proof(leftover: &PricedLeftover) -> String {
    reasons::reason(&leftover.entry)
}

fn total(orphans: &[Orphan]) -> f64 {
    orphans.iter().fold(0.0, |sum, orphan| sum + orphan.monthly())
}

fn unpriced<'a>(orphans: impl IntoIterator<Item = &'a Orphan>) -> usize {
    orphans
        .into_iter()
        .flat_map(|orphan| &orphan.leftovers)
        .filter(|leftover| leftover.monthly.is_none())
        .count()
}

fn age(age: Duration) -> String {
    match age.as_secs() {
        seconds @ 172_800.. => format!("{}d", seconds / 86_400),
        seconds @ 3600.. => format!("{}h", seconds / 3600),
        seconds @ 60.. => format!("{}m", seconds / 60),
        seconds => duration::show(Duration::from_secs(seconds)),
    }
}

fn heading(orphan: &Orphan) -> String {
    let place = [&orphan.region].into_iter().chain(orphan.vpc_ids()).join(", ");
    let newest = orphan
        .age()
        .map(|newest| format!("; the newest is {} old", age(newest)))
        .unwrap_or_default();
    let reason = orphan
        .doubt
        .as_ref()
        .map(|reason| format!("; but {}", conditions::doubt(reason)))
        .unwrap_or_default();
    format!(
        "{} ({place}): {}{newest}{reason}",
        orphan.name,
        cost(orphan.monthly(), unpriced([orphan]))
    )
}

/// Price, age, resource and proof.
fn row(leftover: &PricedLeftover) -> [String; 4] {
    let price = match leftover.monthly {
        None => "no price".into(),
        Some(dollars) => format!("${:.2}", cents(dollars)),
    };
    let resource = format!("{} {}", leftover.entry.kind.label(), short_name(&leftover.entry.id));
    [
        price,
        leftover.age.map_or("unknown".into(), age),
        resource,
        proof(leftover),
    ]
}
