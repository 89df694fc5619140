//! `--format FORMAT[=FILE]`: which reports to make, and where they go.

use std::ffi::OsStr;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::builder::{EnumValueParser, PossibleValue, TypedValueParser};
use clap::{Args, ValueEnum};

pub trait Format: ValueEnum + Copy + Default + Send + Sync + 'static {}

impl<F: ValueEnum + Copy + Default + Send + Sync + 'static> Format for F {}

#[derive(Args)]
pub struct Outputs<F: Format> {
    /// Print the report in this form, or with =FILE write it there (repeatable) [default: text]
    #[arg(long = "format", value_name = "FORMAT[=FILE]", value_parser = OutputParser(EnumValueParser::<F>::new()))]
    outputs: Vec<Output<F>>,
}

#[derive(Clone)]
struct Output<F> {
    format: F,
    file: Option<PathBuf>,
}

impl<F: Format> Outputs<F> {
    /// Refuses two reports for one place, before any work is done.
    pub fn validate(&self) -> Result<()> {
        for (index, output) in self.outputs.iter().enumerate() {
            if self.outputs[..index].iter().any(|earlier| earlier.file == output.file) {
                let place = output.file.as_ref().map_or("standard output".into(), |file| file.to_string_lossy());
                bail!("two formats would go to {place}. Give each its own file, as in --format json=report.json");
            }
        }
        Ok(())
    }

    pub fn includes(&self, wanted: impl Fn(F) -> bool) -> bool {
        self.outputs.iter().any(|output| wanted(output.format))
    }

    /// Prints one report, text unless another was named, and writes the others.
    pub fn write(&self, render: impl Fn(F) -> String) -> Result<()> {
        let printed = self.outputs.iter().find(|output| output.file.is_none());
        crate::commands::print(&render(printed.map(|output| output.format).unwrap_or_default()))?;
        for Output { format, file } in &self.outputs {
            let Some(file) = file else { continue };
            let report = anstream::adapter::strip_str(&render(*format)).to_string();
            (file.parent().map_or(Ok(()), std::fs::create_dir_all))
                .and_then(|()| std::fs::write(file, report))
                .with_context(|| format!("cannot write {}. Check the path after --format", file.display()))?;
        }
        Ok(())
    }
}

#[derive(Clone)]
struct OutputParser<F: Format>(EnumValueParser<F>);

impl<F: Format> TypedValueParser for OutputParser<F> {
    type Value = Output<F>;

    fn parse_ref(
        &self,
        command: &clap::Command,
        arg: Option<&clap::Arg>,
        value: &OsStr,
    ) -> clap::error::Result<Output<F>> {
        let (name, file) = match value.to_str().and_then(|text| text.split_once('=')) {
            Some((name, file)) if !file.is_empty() => (OsStr::new(name), (file != "-").then(|| file.into())),
            _ => (value, None),
        };
        Ok(Output { format: self.0.parse_ref(command, arg, name)?, file })
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        self.0.possible_values()
    }
}
