//! The options that several commands share: how to import a model, bake it and measure it.

use super::arguments::{Arguments, usage_error};
use crate::{
    Result, Task,
    asset::Encoding,
    engine::{Asset, Birnam},
    measure::MeasureOptions,
    model::{ImportOptions, Model, Origin, SplitBy, Up},
    webgpu::device::Gpu,
    webgpu::techniques::BakeOptions,
};
use std::rc::Rc;

pub struct Baking {
    pub options: BakeOptions,
    pub encoding: Encoding,
}

impl Baking {
    pub fn take(arguments: &mut Arguments) -> Result<Self> {
        let encoding = if arguments.switch("uncompressed") { Encoding::Rgba8 } else { Encoding::Bc7 };
        Ok(Self { options: arguments.bake_options()?, encoding })
    }

    pub fn is_default(&self) -> bool {
        self.options == BakeOptions::default() && self.encoding == Encoding::Bc7
    }

    pub async fn bake(&self, gpu: &Gpu, model: &Rc<Model>, task: &dyn Task) -> Result<(Birnam, Asset)> {
        let birnam = Birnam::new(gpu, None)?;
        birnam.set_compression(Some(self.encoding == Encoding::Bc7))?;
        let asset = birnam.bake(model, &self.options, task).await?;
        Ok((birnam, asset))
    }
}

pub fn measuring(arguments: &mut Arguments) -> Result<MeasureOptions> {
    let mut options = MeasureOptions { below: arguments.switch("below"), ..Default::default() };
    options.directions = arguments.parsed("directions", "a whole number")?.unwrap_or(options.directions);
    if let Some(list) = arguments.parsed::<String>("sizes", "text")? {
        let sizes =
            list.split(',').map(|size| size.trim().parse().map_err(|_| usage_error("--sizes must be like 8,32,128")));
        options.sizes = Some(sizes.collect::<Result<_>>()?);
    }
    options.check().map(|()| options)
}

pub fn importing(arguments: &mut Arguments) -> Result<ImportOptions> {
    let origins = [("auto", Origin::Auto), ("file", Origin::File), ("base", Origin::Base), ("center", Origin::Center)];
    let materials = arguments.parsed::<String>("materials", "text")?.map(|text| serde_json::from_str(&text));
    let materials = materials.transpose().map_err(|error| {
        usage_error(format_args!("--materials must be JSON such as {{\"leaves\":{{\"metallic\":0}}}}: {error}"))
    })?;
    let options = ImportOptions {
        node: arguments.each("node"),
        everything: arguments.switch("everything"),
        origin: arguments.choice("origin", &origins)?.unwrap_or_default(),
        height: arguments.parsed("height", "a number of metres")?,
        up: arguments.choice("up", &[("y", Up::Y), ("z", Up::Z)])?.unwrap_or_default(),
        leaves: arguments.parsed("leaves", "true or false")?.unwrap_or(true),
        vertex_colors: arguments.parsed("vertex-colors", "true or false")?.unwrap_or(true),
        materials: materials.unwrap_or_default(),
        images: Vec::new(),
    };
    options.check().map(|()| options)
}

pub fn split_by(arguments: &mut Arguments) -> Result<Option<SplitBy>> {
    arguments.choice("by", &[("position", SplitBy::Position), ("node", SplitBy::Node)])
}

/// A warning of the library's, with its remedy as this command spells it.
pub fn with_flags(warning: &str) -> String {
    const SPELLINGS: [(&str, &str); 12] = [
        ("`leaves: false`", "`--leaves false`"),
        ("`translucency` above 0 in `materials`", "`translucency` above 0 in `--materials`"),
        ("`loadModels`", "`bake --split` (`loadModels` in the API)"),
        ("`everything: true`", "`--everything`"),
        ("`vertexColors: false`", "`--vertex-colors false` (`vertexColors` in the API)"),
        ("`origin: 'file'`", "`--origin file`"),
        ("`origin: 'base'`", "`--origin base`"),
        ("`node`", "`--node`"),
        ("`height`", "`--height`"),
        ("`materials: ", "`--materials '"),
        (" } }`", " } }'`"),
        (", or give it as `baseColorTexture` in `materials`", ""),
    ];
    let json = [("metallic: 0", "\"metallic\": 0"), ("alphaMode: 'mask'", "\"alphaMode\": \"mask\"")];
    SPELLINGS.iter().chain(&json).fold(warning.to_owned(), |text, (api, flag)| text.replace(api, flag))
}
