//! `birnam bake`: models to saved assets, carrying on past those that fail.

use super::{
    arguments::{Arguments, usage_error},
    files::{self, Found, SUFFIX},
    open_gpu,
    output::{Output, megabytes, print_error},
    settings::{self, Baking},
};
use crate::{
    Error, ErrorCode, Result, Task,
    asset::AssetData,
    measure::MeasureOptions,
    model::{ImportOptions, Loader, Model, SplitBy},
    os,
    saved::VERSION,
    webgpu::device::Gpu,
};
use serde::Serialize;
use serde_json::json;
use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
    rc::Rc,
};

#[derive(Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Status {
    Baked,
    UpToDate,
    #[default]
    Failed,
}

#[derive(Default, Serialize)]
struct Outcome {
    input: String,
    /// With `--split`, the name of the thing.
    #[serde(skip_serializing_if = "Option::is_none")]
    thing: Option<String>,
    status: Status,
    output: Option<String>,
    bytes: Option<u64>,
    seconds: f64,
    warnings: Vec<String>,
    error: Option<Error>,
}

struct Baker {
    settings: Baking,
    importing: ImportOptions,
    split: Option<SplitBy>,
    measuring: Option<MeasureOptions>,
    out: Option<PathBuf>,
    with_mesh: bool,
    is_lossless: bool,
    with_pngs: bool,
    force: bool,
    /// Opened for the first file that is not up to date.
    gpu: Option<Gpu>,
    /// With links resolved.
    inputs: HashSet<PathBuf>,
    /// Each output so far, and the input that it is for.
    outputs: HashMap<PathBuf, PathBuf>,
}

/// With links resolved as far as it exists.
fn resolved(path: &Path) -> PathBuf {
    let absolute = os::absolute(path).unwrap_or_else(|_| path.into());
    let known =
        absolute.ancestors().find_map(|part| Some((os::canonicalize(part).ok()?, absolute.strip_prefix(part).ok()?)));
    let Some((mut real, rest)) = known else { return absolute };
    for part in rest {
        if part == ".." { _ = real.pop() } else { real.push(part) }
    }
    real
}

impl Baker {
    /// The file's model, or its things, each with what sets its output's name apart.
    fn load(&self, found: &Found) -> Result<Vec<(Option<String>, Model)>> {
        found.problem.clone().map_or(Ok(()), Err)?;
        let loader = Loader::open_path(&found.path, self.importing.clone())?;
        let Some(by) = self.split else { return Ok(vec![(None, loader.finish(&mut |_| ())?)]) };
        let things = loader.split(by, &mut |_| ())?;
        // Names that differ only in case or punctuation would be one file.
        let (mut taken, is_pack) = (HashSet::new(), things.len() > 1);
        let mut tag = |name: String| {
            let numbered = (2..).map(|number| format!("{name}_{number}"));
            [name.clone()].into_iter().chain(numbered).find(|tag| taken.insert(tag.to_lowercase()))
        };
        Ok(things.into_iter().map(|thing| (tag(files::safe_name(&thing.name)).filter(|_| is_pack), thing)).collect())
    }

    fn destination(&mut self, found: &Found, tag: Option<String>) -> Result<PathBuf> {
        let ending = tag.map_or(SUFFIX[1..].to_owned(), |tag| format!("{tag}{SUFFIX}"));
        let path = match &self.out {
            Some(file) if files::has_extension(file, "glb") => file.clone(),
            Some(folder) => folder.join(&found.relative).with_extension(ending),
            None => found.path.with_extension(ending),
        };
        let first = self.outputs.entry(resolved(&path)).or_insert_with(|| found.path.clone());
        let clash = match () {
            _ if self.inputs.contains(&resolved(&path)) => "is an input, and is never overwritten".to_owned(),
            _ if resolved(first) != resolved(&found.path) => format!("is also the output for \"{}\"", first.display()),
            _ => return Ok(path),
        };
        let message = format!("\"{}\" {clash}. Choose another --out, or rename the model.", path.display());
        Err(Error::new(ErrorCode::WriteFailed, message))
    }

    /// The asset at `path`, if it is whole and this bake would make it again.
    fn current(&self, path: &Path, key: &Option<String>) -> Option<AssetData> {
        let saved = AssetData::from_glb(&files::read(path).ok()?).ok()?;
        (saved.bake_key == *key && saved.model.is_some() == self.with_mesh && !self.force).then_some(saved)
    }

    async fn bake(&mut self, model: Model, path: PathBuf, outcome: &mut Outcome, task: &dyn Task) -> Result<Status> {
        let model = Rc::new(model);
        outcome.warnings = model.warnings.iter().map(|warning| settings::with_flags(warning)).collect();
        let key = crate::webgpu::bake::key(&model, &self.settings.options, self.settings.encoding);
        let key = format!("{key} {VERSION} {}", self.is_lossless);
        let bake_key = Some(self.measuring.iter().fold(key, |key, options| format!("{key} {}", json!(options))));
        let (status, saved) = match self.current(&path, &bake_key) {
            Some(saved) => (Status::UpToDate, saved),
            None => {
                let gpu = match &self.gpu {
                    Some(gpu) => gpu,
                    None => self.gpu.insert(open_gpu().await?),
                };
                let (birnam, asset) = self.settings.bake(gpu, &model, task).await?;
                if let Some(options) = &self.measuring
                    && !self.settings.options.never_switches(&model)?
                {
                    match birnam.measure(asset, options, task).await?.pass_pixels {
                        0.0 => outcome
                            .warnings
                            .push("It passes at no size measured, so its switch size is the default.".into()),
                        pixels => birnam.set_switch_pixels(asset, pixels as f32)?,
                    }
                }
                let model = self.with_mesh.then_some(model);
                let mut saved = AssetData { model, bake_key, ..birnam.save(asset, &()).await? };
                Rc::make_mut(&mut saved.texels).is_final = self.is_lossless;
                files::write(&path, &saved.to_glb()?)?;
                (Status::Baked, saved)
            }
        };
        if self.with_pngs {
            for (name, bytes) in saved.to_pngs(&path.file_stem().unwrap_or_default().to_string_lossy())? {
                let file = path.with_file_name(name);
                if !files::read(&file).is_ok_and(|old| old == bytes) {
                    files::write(&file, &bytes)?;
                }
            }
        }
        (outcome.output, outcome.bytes) = (Some(path.display().to_string()), os::stat(&path).ok().map(|it| it.len));
        Ok(status)
    }
}

fn report(outcome: &Outcome, label: &str, output: Output) {
    let (to, size) = (outcome.output.as_deref().unwrap_or_default(), megabytes(outcome.bytes.unwrap_or(0)));
    match &outcome.error {
        Some(error) => print_error(format_args!("{label} failed: {error}")),
        None if outcome.status == Status::UpToDate => output.note(format_args!("{label} is up to date")),
        None => {
            output.note(format_args!("{label} -> {to} ({size}, {:.1} s)", outcome.seconds));
            outcome.warnings.iter().for_each(|warning| output.note(format_args!("  warning: {warning}")));
        }
    }
}

pub async fn run(mut arguments: Arguments, output: Output) -> Result<bool> {
    let by = settings::split_by(&mut arguments)?;
    let mut baker = Baker {
        settings: Baking::take(&mut arguments)?,
        importing: settings::importing(&mut arguments)?,
        split: by.or(arguments.switch("split").then_some(SplitBy::Position)),
        measuring: arguments.switch("measure").then(|| settings::measuring(&mut arguments)).transpose()?,
        out: arguments.path("out"),
        is_lossless: arguments.switch("lossless"),
        with_mesh: !arguments.switch("no-mesh"),
        with_pngs: arguments.switch("png"),
        force: arguments.switch("force"),
        gpu: None,
        inputs: HashSet::new(),
        outputs: HashMap::new(),
    };
    let paths = arguments.finish(1..=usize::MAX, "the models or folders to bake")?;
    let found = files::find(&paths, &|path| !files::is_named_as_asset(path));
    if (found.len() > 1 || baker.split.is_some())
        && baker.out.as_ref().is_some_and(|out| files::has_extension(out, "glb"))
    {
        return Err(usage_error("For several models, and with --split, --out must be a folder"));
    }
    baker.inputs = found.iter().map(|found| resolved(&found.path)).collect();

    let mut outcomes = Vec::new();
    for (number, file) in (1..).zip(&found) {
        let (input, mut start) = (file.path.display().to_string(), os::seconds());
        let jobs =
            baker.load(file).map_or_else(|error| vec![Err(error)], |things| things.into_iter().map(Ok).collect());
        for job in jobs {
            let thing = job.as_ref().ok().filter(|_| baker.split.is_some()).map(|(_, model)| model.name.clone());
            let named = thing.as_ref().map_or(String::new(), |name| format!(" {name:?}"));
            let label = format!("[{number}/{}] {input}{named}", found.len());
            let mut outcome = Outcome { input: input.clone(), thing, ..Default::default() };
            let result = match job.and_then(|(tag, model)| Ok((model, baker.destination(file, tag)?))) {
                Ok((model, path)) => baker.bake(model, path, &mut outcome, &output.progress(label.clone())).await,
                Err(error) => Err(error),
            };
            match result {
                Ok(status) => outcome.status = status,
                Err(error) if error.code == ErrorCode::NoWebgpu => return Err(error),
                Err(error) => {
                    baker.gpu.take_if(|_| error.code == ErrorCode::DeviceLost);
                    outcome.error = Some(error);
                }
            }
            let end = os::seconds();
            outcome.seconds = end - std::mem::replace(&mut start, end);
            report(&outcome, &label, output);
            outcomes.push(outcome);
        }
    }
    let [baked, current, failed] = [Status::Baked, Status::UpToDate, Status::Failed]
        .map(|status| outcomes.iter().filter(|outcome| outcome.status == status).count());
    let summary = json!({ "baked": baked, "upToDate": current, "failed": failed, "files": outcomes });
    output.result(&summary, || format!("{baked} baked, {current} up to date, {failed} failed"));
    Ok(failed == 0)
}
