//! Finds the declarations that an entry point needs, by the names in their text.

use std::collections::HashMap;

fn is_of_a_name(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// The word after its keyword, and after a `var`'s address space.
fn declared_name(text: &str) -> Option<&str> {
    let mut words = text.split(|letter| !is_of_a_name(letter)).filter(|word| !word.is_empty());
    words.find(|word| ["fn", "var", "const", "override", "struct", "alias"].contains(word))?;
    words.find(|word| !["uniform", "storage", "private", "workgroup", "read", "read_write"].contains(word))
}

/// In their own order. A local that is named like one of them keeps it too, which does no harm.
pub fn reached<'a>(declarations: &'a [String], entry: &str) -> Vec<&'a String> {
    let named = declarations.iter().enumerate().filter_map(|(index, text)| Some((declared_name(text)?, index)));
    let mut unreached: HashMap<_, _> = named.collect();
    let mut found: Vec<_> = unreached.remove(entry).into_iter().collect();
    let mut next = 0;
    while let Some(&index) = found.get(next) {
        // A member's name follows a dot, and is no declaration's.
        let paths = declarations[index].split(|letter| !is_of_a_name(letter) && letter != '.');
        found.extend(paths.filter_map(|path| unreached.remove(path.split('.').next()?)));
        next += 1;
    }
    found.sort_unstable();
    found.into_iter().map(|index| &declarations[index]).collect()
}
