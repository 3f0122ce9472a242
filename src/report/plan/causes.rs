//! The title of a finding, and the paragraph that says why.

use itertools::Itertools;
use unmoor_core::base::text;
use unmoor_plan::finding::{AddressChange, Cause, Doubt, DropReason, Evidence, Finding, FindingKind, Omission};

use super::{mistakes, values};

const MOST_CANDIDATES: usize = 6;

pub fn title(kind: FindingKind) -> &'static str {
    match kind {
        FindingKind::Moved => "Moved",
        FindingKind::Retyped => "Changed type",
        FindingKind::Ambiguous => "Perhaps moved",
        FindingKind::Reordered => "Reordered",
        FindingKind::ForcedReplacement => "Replaced",
        FindingKind::Tainted => "Tainted",
        FindingKind::Requested => "Replaced on request",
        FindingKind::Dropped => "Dropped",
        FindingKind::Destroyed => "Destroyed",
        FindingKind::Exists => "Already exists",
        FindingKind::MissingFromPlan => "Incomplete plan",
        FindingKind::CidrAsSubnetId => "CIDR block as a subnet ID",
        FindingKind::FailedCheck => "Failed check",
        FindingKind::IgnoredKey => "Ignored key",
    }
}

pub fn why(cause: &Cause) -> String {
    match cause {
        Cause::Moved { change, evidence } => format!("{}: {}.", address_change(*change), proof(evidence)),
        Cause::ModuleMoved { member, evidence } => {
            format!(
                "The module moved with all that it holds. Of {member}, {}.",
                proof(evidence)
            )
        }
        Cause::Retyped { is_moved: true } => {
            "The same object is wanted under another resource type, and the provider can move it.".into()
        }
        Cause::Retyped { is_moved: false } => "The same object is wanted under another resource type. \
             It is imported there and forgotten at its old address; neither is safe without the other."
            .into(),
        Cause::MayHaveMoved { old, new, doubt } => format!(
            "{} may have become {}, but {}.",
            text::some_of(old, MOST_CANDIDATES),
            text::some_of(new, MOST_CANDIDATES),
            reason_to_doubt(doubt)
        ),
        Cause::TypeAndKeysChanged => {
            "Terraform changes a type only for a whole resource, and the keys of this one change too.".into()
        }
        Cause::Shifted {
            block,
            instances,
            is_list,
        } => format!(
            "{} of {block} {} now wanted at another place{}. Terraform goes by place, so it would destroy or \
             rewrite objects that have not changed, and moved blocks cannot say this.",
            text::count(*instances, "instance"),
            if *instances == 1 { "is" } else { "are" },
            if *is_list {
                ": its list was reordered, or grew or shrank before its end"
            } else {
                ""
            },
        ),
        Cause::ShiftedInPartialPlan { from, to } => format!(
            "The object at {from} is now wanted at {to}, so its list was reordered or grew at the front. \
             The plan lacks the other elements."
        ),
        Cause::ForcesReplacement {
            differences,
            is_importing,
        } => format!(
            "A change that cannot be made in place forces its replacement: {}.{}",
            values::changes(differences),
            if *is_importing {
                " The configuration does not match the object being imported."
            } else {
                ""
            }
        ),
        Cause::ReplacedByProvider => "Its provider replaces it, and does not say for which attribute.".into(),
        Cause::Tainted => "It is tainted: its creation or a provisioner failed, or someone ran taint.".into(),
        Cause::ReplaceOption => "The plan was made with -replace for it.".into(),
        Cause::ReplaceTriggeredBy => "Something in its replace_triggered_by changes.".into(),
        Cause::Dropped(reason) => dropped(*reason).into(),
        Cause::Deposed => {
            "A deposed object is left from a create_before_destroy replacement that did not finish.".into()
        }
        Cause::RemovedBlock => "A removed block asks for this.".into(),
        Cause::DestroyMode => "The plan was made with destroy or -destroy.".into(),
        Cause::CollidesWithItself => {
            "It is replaced with create_before_destroy, and the new object has the name of the old one, \
             which is still there."
                .into()
        }
        Cause::ExistsOutsideState => {
            "Its creation failed because the object already exists, outside this state.".into()
        }
        Cause::ExistsInState(holder) => {
            format!("Its creation failed because the object already exists, and this state has its ID at {holder}.")
        }
        Cause::Incomplete(omission) => incomplete(*omission).into(),
        Cause::Mistake(mistake) => mistakes::why(mistake),
    }
}

fn address_change(change: AddressChange) -> &'static str {
    match change {
        AddressChange::Type => "Its resource type was replaced by that type's successor",
        AddressChange::Module => "Its module was renamed, or it moved to another module",
        AddressChange::Name => "Its resource block was renamed",
        AddressChange::KeyAdded => "The state has it without an index, but its block uses count or for_each",
        AddressChange::KeyRemoved => "The state has it with an index, but its block no longer uses count or for_each",
        AddressChange::CountToForEach => "Its block went from count to for_each",
        AddressChange::ForEachToCount => "Its block went from for_each to count",
        AddressChange::Key => "Its key or index, or its module's, changed",
    }
}

fn proof(evidence: &Evidence) -> String {
    match evidence {
        Evidence::References => "its references to and from other objects agree".into(),
        Evidence::Siblings => "the objects beside it moved the same way".into(),
        Evidence::OnlyFit => "each is the other's only fit, and --accept-unique was given".into(),
        Evidence::NearFit => "they differ only in what can change in place, and --accept-unique was given".into(),
        Evidence::Collision => "the creation of the new one failed because the old one exists".into(),
        Evidence::Attributes(shared) if shared.is_empty() => {
            "the rest of the address is the same, and no attribute differs".into()
        }
        Evidence::Attributes(shared) => {
            let listed = shared
                .iter()
                .map(|attribute| format!("{} = {}", attribute.path, values::value(&attribute.value)))
                .join(" and ");
            format!("both have {listed}")
        }
    }
}

fn reason_to_doubt(doubt: &Doubt) -> String {
    match doubt {
        Doubt::TypeCannotChange => "this version cannot move an object between these types. \
             Terraform 1.9 and OpenTofu 1.10 can move null_resource to terraform_data"
            .into(),
        Doubt::OtherProviderConfiguration => {
            "their provider configurations differ, so a move would orphan the object".into()
        }
        Doubt::UnknownProviderConfiguration => {
            "the provider has several configurations, and a plan file does not say which made the old object. \
             Run unmoor plan without a file, so that it can ask the state"
                .into()
        }
        Doubt::Differences(differences) => values::between_objects(differences),
        Doubt::NoIdentity => "nothing that agrees identifies an object. If they are one, use --accept-unique".into(),
        Doubt::ProvisionerWouldNotRun => {
            "two jobs can share a trigger, and after a move the provisioner would not run. \
             If they are one job, use --accept-unique"
                .into()
        }
        Doubt::SecretOfAnotherKey => "the for_each keys differ, and a move could give one owner's secret to another. \
             If only the key was renamed, write the moved block yourself"
            .into(),
        Doubt::SuccessorIsUnknown => "the type differs, and what identifies the new one is not known yet".into(),
        Doubt::NoImportId => {
            "the type differs, and the state has no single ID that can be written for an import".into()
        }
        Doubt::PeerIsLeftOut => "one of the old rule's sources or destinations has no new rule, \
             and would stay in force if the old rule were forgotten. Take it out of the old rule, and apply that first"
            .into(),
        Doubt::RuleIdsAreUnknown => "the old rule stands for several in AWS, and the state lacks their IDs. \
             unmoor plan, run without a file or -target, has the root module's provider look them up"
            .into(),
        Doubt::SeveralFit => "nothing shows which is which".into(),
    }
}

fn dropped(reason: DropReason) -> &'static str {
    match reason {
        DropReason::NoResourceConfig => "Its resource block, or its module's block, is no longer in the configuration.",
        DropReason::CountIndex => "Its block's count no longer reaches its index.",
        DropReason::EachKey => "Its key is no longer in its block's for_each.",
        DropReason::WrongRepetition => {
            "Its block now uses another of count, for_each or neither, and no new instance matches it."
        }
        DropReason::NoModule => "The instance of its module is no longer in the configuration.",
        DropReason::NoMoveTarget => "A moved block sends it to an address that is not in the configuration.",
        DropReason::Other => "It is no longer in the configuration.",
    }
}

fn incomplete(omission: Omission) -> &'static str {
    match omission {
        Omission::Errored => "The plan ended in an error, so it may not show every change.",
        Omission::MarkedIncomplete => {
            "The plan is marked as incomplete, as after -target, so it may not show every change."
        }
        Omission::BlockedOrUntargeted => {
            "The plan says nothing about these objects. Terraform 1.5 and earlier leave out what prevent_destroy \
             blocks, and all that depends on it; -target does the same."
        }
        Omission::UnreachedOrUntargeted => {
            "The plan says nothing about these objects: it stopped at an error before it reached them, \
             or it was limited by -target or -refresh-only."
        }
    }
}

/// For stderr, when the plan failed and there is no report.
pub fn as_line(finding: &Finding) -> String {
    let (title, why) = (title(finding.kind), why(&finding.cause));
    format!("{title}: {}: {why}", finding.addresses.join(", "))
}
