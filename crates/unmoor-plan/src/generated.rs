//! The rules that keep one owner's generated secret from being moved to another.
//!
//! The inputs of `random_password.login["omar"]` and of `random_password.login["petra"]` are the same. If Omar leaves
//! as Petra joins, a move gives her his password, and the next plan looks clean.

/// The `keepers` of a password say when it is rotated, unless one of them says whose it is.
const OWNER_WORDS: [&str; 4] = ["name", "user", "owner", "mail"];

/// Ends of the types that issue a credential. Plans before Terraform 0.15 mark nothing as sensitive.
const CREDENTIALS: [&str; 7] = [
    "_access_key",
    "_account_key",
    "_api_key",
    "_credential",
    "_login_profile",
    "_password",
    "_token",
];

pub fn is_credential(resource_type: &str) -> bool {
    CREDENTIALS.iter().any(|end| resource_type.ends_with(end))
}

/// What a resource type generates, which its inputs do not show.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Generated {
    Nothing,
    /// Such as a key, a certificate or a random name.
    Value,
    /// Has the rules of a `Value`, and more.
    Password,
}

impl Generated {
    pub fn by(resource_type: &str) -> Self {
        match resource_type {
            "random_password" | "random_string" | "random_bytes" => Self::Password,
            _ if resource_type.starts_with("random_") || resource_type.starts_with("tls_") => Self::Value,
            _ => Self::Nothing,
        }
    }

    /// Everyone's password has `keepers = { rotation = 3 }`, so that identifies none of them.
    pub fn is_identified_by_keeper(self, key: &str) -> bool {
        self != Self::Password || OWNER_WORDS.iter().any(|word| key.contains(word))
    }

    /// Many people's passwords refer to one database. Its move does not make `.omar` the same as `.petra`.
    pub fn needs_same_name_to_follow_a_reference(self) -> bool {
        self == Self::Password
    }

    /// The key is all that tells `["omar"]` from `["petra"]`, so equal attributes never outweigh it.
    pub fn needs_same_key(self) -> bool {
        self != Self::Nothing
    }

    /// The secrets in `module.omar` and `module.petra` agree, but the users beside them have different names.
    pub fn needs_siblings_to_agree(self) -> bool {
        self != Self::Nothing
    }
}
