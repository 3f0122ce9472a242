//! The words of `unmoor plan`.

mod advice;
mod blocks;
mod causes;

mod dangers;
mod json;
mod mistakes;
mod pages;
mod values;

pub use self::{
    blocks::blocks_to_write,
    json::json,
    mistakes::as_line,
    pages::{markdown, text},
};
