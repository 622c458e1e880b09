//! What engines and exporters mean by a node's name.
//!
//! Names are read as whole words, so "Lodgepole", "Clod_2" and "Columnar" mean nothing. Neither does "col" alone:
//! Godot's `-col` marks a mesh that is drawn and also collides.

#[derive(Clone, Debug, PartialEq)]
pub enum Meaning {
    /// A collider or another helper, by a marker that an engine obeys.
    Helper,
    /// One by a word that people use, which may also describe a group or a plant.
    LikelyHelper,
    /// A LOD of the thing called `stem`, which is empty for a bare "LOD1".
    Lod {
        stem: String,
        number: u32,
    },
    Nothing {
        stem: String,
    },
}

/// The number of a billboard that has none. It is coarser than any other LOD.
pub const BILLBOARD: u32 = u32::MAX;

/// Unreal's collision shapes, and the bone widgets of Blender's rigs.
const HELPER_PREFIXES: [&str; 6] = ["ucx_", "ubx_", "usp_", "ucp_", "mcdcx_", "wgt-"];
/// Godot's import hints for meshes that it does not draw.
const HELPER_HINTS: [&str; 5] = ["colonly", "convcolonly", "occonly", "navmesh", "noimp"];
/// Unity's and SpeedTree's habits.
const HELPER_WORDS: [&str; 5] = ["collider", "colliders", "collision", "collisions", "occluder"];
/// As in "Oak_with_collider".
const DESCRIBING_WORDS: [&str; 6] = ["with", "without", "no", "and", "has", "w"];
const LEAF_WORDS: [&str; 8] = ["leaf", "leaves", "leafs", "foliage", "needle", "needles", "frond", "fronds"];
const BILLBOARD_WORDS: [&str; 4] = ["billboard", "billboards", "impostor", "imposter"];

pub fn meaning(name: &str) -> Meaning {
    let words = words(without_copy_number(name));
    let is_among = |word: &String, list: &[&str]| list.contains(&word.as_str());
    // Maya puts a namespace first.
    let local = name.rsplit([':', '|']).next().unwrap_or(name).to_ascii_lowercase();
    if HELPER_PREFIXES.iter().any(|prefix| local.starts_with(prefix))
        || words.iter().skip(1).any(|word| is_among(word, &HELPER_HINTS))
    {
        return Meaning::Helper;
    }
    if let Some(at) = words.iter().position(|word| is_among(word, &HELPER_WORDS))
        && !words[..at].last().is_some_and(|word| is_among(word, &DESCRIBING_WORDS))
    {
        return Meaning::LikelyHelper;
    }
    let stem = |words: &[String]| -> String {
        words.iter().filter(|word| !is_among(word, &BILLBOARD_WORDS)).flat_map(|word| [word, " "]).collect()
    };
    for (at, pair) in words.windows(2).enumerate() {
        if let ("lod", Ok(number @ 0..100)) = (pair[0].as_str(), pair[1].parse()) {
            // What follows the number is a part or a material, as in "Oak_LOD1_Bark_0", unless nothing comes before.
            return Meaning::Lod { stem: stem(if at > 0 { &words[..at] } else { &words[2..] }), number };
        }
    }
    match words.iter().position(|word| is_among(word, &BILLBOARD_WORDS)) {
        Some(at) => Meaning::Lod { stem: stem(if at > 0 { &words[..at] } else { &words }), number: BILLBOARD },
        None => Meaning::Nothing { stem: stem(&words) },
    }
}

/// Whether an exporter made the name up, so that it says nothing of what the node holds.
pub fn is_generic(name: &str) -> bool {
    const WORDS: [&str; 15] = [
        "object",
        "node",
        "mesh",
        "root",
        "scene",
        "group",
        "model",
        "empty",
        "default",
        "material",
        "game",
        "gltf",
        "sketchfab",
        "collada",
        "visual",
    ];
    const FILE_TYPES: [&str; 9] = ["fbx", "obj", "gles", "dae", "blend", "glb", "gltf", "usdz", "3ds"];
    let is_file =
        name.rsplit_once('.').is_some_and(|(_, end)| FILE_TYPES.iter().any(|it| it.eq_ignore_ascii_case(end)));
    is_file || words(name).iter().all(|word| WORDS.contains(&word.as_str()) || word.as_bytes()[0].is_ascii_digit())
}

/// Whether Sketchfab split a node by material, and made this child for one of them: "Oak" and "Oak_Bark_0".
pub fn is_material_of(child: &str, parent: &str) -> bool {
    !parent.is_empty()
        && child
            .strip_prefix(parent)
            .is_some_and(|rest| rest.len() > 2 && rest.starts_with('_') && rest.ends_with("_0"))
}

pub fn mentions_leaves(name: &str) -> bool {
    words(name).iter().any(|word| LEAF_WORDS.contains(&word.as_str()))
}

pub fn mentions_grass(name: &str) -> bool {
    words(name).iter().any(|word| ["grass", "tuft", "tussock", "clump", "reeds", "sedge"].contains(&word.as_str()))
}

/// For the stem of a plant's wood, the stem of that plant: that of "Oak" for that of "Oak_Trunk".
///
/// Leaves say less, since "Oak" may well be the wood that "Oak_Leaves" hang on.
pub fn whole_of(stem: &str) -> Option<&str> {
    let whole =
        ["trunk", "bark", "branches", "stem", "wood"].iter().find_map(|word| stem.trim_end().strip_suffix(word))?;
    whole.ends_with(' ').then_some(whole)
}

/// Blender calls a copy of "Oak" "Oak.001".
fn without_copy_number(name: &str) -> &str {
    let is_number = |end: &str| end.len() == 3 && end.bytes().all(|byte| byte.is_ascii_digit());
    name.rsplit_once('.').filter(|(_, end)| is_number(end)).map_or(name, |(start, _)| start)
}

/// In lower case. A word ends at punctuation, where digits start or stop, and at a capital after a small letter.
fn words(name: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut last = ' ';
    for letter in name.chars() {
        let is_wordy = |letter: char| letter.is_ascii_alphanumeric() || !letter.is_ascii();
        let goes_on = is_wordy(last)
            && last.is_ascii_digit() == letter.is_ascii_digit()
            && !(last.is_ascii_lowercase() && letter.is_ascii_uppercase());
        match words.last_mut() {
            _ if !is_wordy(letter) => {}
            Some(word) if goes_on => word.push(letter.to_ascii_lowercase()),
            _ => words.push(letter.to_ascii_lowercase().into()),
        }
        last = letter;
    }
    words
}
