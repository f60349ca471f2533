//! Which program a library or a folder of code counts for.

use super::*;

#[test]
fn a_library_that_only_one_dotnet_program_needs_is_all_its_own() {
    let program = r#"<Project Sdk="Microsoft.NET.Sdk.Web"><ItemGroup>
        <ProjectReference Include="../Core/Core.csproj" /></ItemGroup></Project>"#;
    let project = Project::with(&[
        ("Seller/Seller.csproj", program),
        ("Core/Core.csproj", r#"<Project Sdk="Microsoft.NET.Sdk" />"#),
        ("Core/Handler.cs", "class Handler : IConsumer<Paid> {}"),
    ]);
    assert_eq!(missing(&project, &["Seller SUBSCRIBES Paid"]), None);
}

#[test]
fn a_shared_dotnet_library_counts_as_far_as_interfaces_lead_into_it() {
    let web = r#"<Project Sdk="Microsoft.NET.Sdk.Web">
        <ItemGroup><ProjectReference Include="../Data/Data.csproj" /></ItemGroup></Project>"#;
    let project = Project::with(&[
        ("Data/Data.csproj", r#"<Project Sdk="Microsoft.NET.Sdk" />"#),
        (
            "Data/Sales.cs",
            r#"interface ISales { void Add(); }
            class Sales : ISales { void Add() { Run("INSERT INTO sales (id) VALUES (1)"); } }"#,
        ),
        ("user/user.csproj", web),
        (
            "user/Till.cs",
            r#"class Till { ISales sales; void Pay() { sales.Add(); } }"#,
        ),
        ("other/other.csproj", web),
        (
            "other/List.cs",
            r#"class List { void Fill() { urls.Add("/list"); } }"#,
        ),
    ]);
    assert_eq!(project.links(), ["user WRITES sales"]);
}

#[test]
fn a_workload_that_is_named_after_a_product_runs_the_code_that_is_one() {
    let pom = "<project><artifactId>registry</artifactId></project>";
    let project = Project::with(&[
        (
            "compose.yaml",
            "services: {eureka-server: {image: shop/eureka-server}}",
        ),
        ("registry/pom.xml", pom),
        ("registry/Dockerfile", "FROM eclipse-temurin"),
        ("registry/Main.java", "@EnableEurekaServer class Main {}"),
    ]);
    let graph = project.json("map -f json");
    assert_eq!(items(&graph["nodes"]).len(), 1, "{graph}");
}
