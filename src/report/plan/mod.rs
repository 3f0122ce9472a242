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
    causes::as_line,
    json::json,
    pages::{markdown, text},
};
