//! The project files of C# and F#.

use super::frameworks::matches_any;
use super::lenient::{self, every};
use super::manifest::ProjectFile;
use crate::facts::{Facts, Nature};
use crate::problem::Result;
use crate::read::syntax::yaml::Yaml;
use crate::read::{Family, Neighbours, Reader, SourceFile};
use crate::text::path;

pub const READER: Reader = Reader {
    name: ".NET project",
    family: Family::Project,
    wants: |path| matches!(path::extension(path).as_str(), "csproj" | "fsproj"),
    is_marked: |_, _| true,
    read,
};

/// SDKs and packages of what only tests or starts others.
const NO_SERVICE_NEEDS: &str =
    "Microsoft.NET.Test.Sdk MSTest.Sdk* Aspire.AppHost.Sdk* Aspire.Hosting.AppHost Xamarin.Forms";
const NO_SERVICE_FLAGS: &str = "IsTestProject IsAspireHost UseMaui UseWPF UseWindowsForms";

fn read(file: &SourceFile, neighbours: &dyn Neighbours) -> Result<Option<Facts>> {
    let is_fsharp = path::extension(file.path()) == "fsproj";
    let mut manifest = ProjectFile::new(file, if is_fsharp { "fsharp" } else { "csharp" });
    let xml = lenient::xml(file, &mut manifest.facts);
    let project = xml.get("Project");
    manifest.name(Some(path::stem(file.path())));
    manifest.describe(property(project, "Description"));
    for reference in every(project, "ItemGroup.PackageReference.Include") {
        manifest.need(reference.text().unwrap_or_default(), reference.place());
    }
    let references = every(project, "ItemGroup.ProjectReference.Include");
    for reference in references.into_iter().filter_map(Yaml::text) {
        manifest.need_folder(path::folder(&reference.replace('\\', "/")));
    }
    if let Some(image) = property(project, "ContainerRepository").filter(|it| !it.contains('$')) {
        manifest.build_image(image);
    }
    let is_web = has_sdk(project, "Microsoft.NET.Sdk.Web");
    if has_sdk(project, "Microsoft.NET.Sdk.BlazorWebAssembly") {
        manifest.package.framework = Some("blazor".into());
    } else if is_web {
        manifest.package.framework = Some("aspnet".into());
    }
    let output = property(project, "OutputType").map(str::to_lowercase);
    let is_hosted = is_web || has_sdk(project, "Microsoft.NET.Sdk.Worker");
    let is_library = output.as_deref() == Some("library");
    let is_no_service = is_no_service(project, &manifest);
    manifest.raise_to(Nature::Program, output.as_deref() == Some("exe"));
    manifest.raise_to(Nature::Service, is_hosted && !is_library);
    manifest.raise_to(Nature::NoService, is_no_service);
    Ok(Some(manifest.finish(neighbours)))
}

fn property<'a>(project: &'a Yaml, name: &str) -> Option<&'a str> {
    let mut groups = every(project, "PropertyGroup").into_iter();
    groups.find_map(|group| group.get(name).text())
}

/// An SDK is named by an attribute of the project, or by an element of its own.
fn has_sdk(project: &Yaml, patterns: &str) -> bool {
    let sdks = every(project, "Sdk").into_iter();
    let mut names = sdks.filter_map(|sdk| sdk.text().or(sdk.get("Name").text()));
    names.any(|name| matches_any(name, patterns))
}

fn is_no_service(project: &Yaml, manifest: &ProjectFile) -> bool {
    let flags = NO_SERVICE_FLAGS.split(' ');
    let mut values = flags.filter_map(|flag| property(project, flag));
    values.any(|value| value.eq_ignore_ascii_case("true"))
        || has_sdk(project, NO_SERVICE_NEEDS)
        || manifest.needs_any(|name| matches_any(name, NO_SERVICE_NEEDS))
}
