//! What Maven's and Gradle's projects have in common.

use super::frameworks::matches_any;
use super::manifest::ProjectFile;
use crate::facts::Nature;

/// Libraries that bring a server with them.
const SERVERS: &str = "spring-boot-starter-web* spring-boot-starter-jersey \
    spring-boot-starter-data-rest spring-cloud-starter-gateway* spring-cloud-config-server \
    spring-cloud-starter-netflix-eureka-server spring-cloud-starter-eureka-server \
    spring-cloud-starter-netflix-zuul spring-cloud-starter-zuul ktor-server-netty* \
    ktor-server-cio* micronaut-http-server* dropwizard-core javalin";

/// The plugins that make an application of a project, by Maven's and Gradle's names.
const APPLICATION_PLUGINS: &str = "spring-boot-maven-plugin quarkus-maven-plugin \
    micronaut-maven-plugin jib-maven-plugin org.springframework.boot spring-boot io.quarkus \
    io.micronaut.application io.ktor.plugin com.google.cloud.tools.jib application war";

/// Settles the language, and whether it is a program, once its needs are known.
pub fn conclude(manifest: &mut ProjectFile, plugins: &[&str]) {
    let has_plugin = |patterns| plugins.iter().any(|plugin| matches_any(plugin, patterns));
    if has_plugin("kotlin* org.jetbrains.kotlin*") {
        manifest.package.language = Some("kotlin".into());
    } else if has_plugin("scala*") {
        manifest.package.language = Some("scala".into());
    }
    let serves = manifest.needs_any(|name| {
        let artifact = name.rsplit(':').next().unwrap_or(name);
        matches_any(artifact, SERVERS)
    });
    manifest.raise_to(Nature::Program, serves || has_plugin(APPLICATION_PLUGINS));
    manifest.raise_to(Nature::NoService, has_plugin("com.android.* android.*"));
}
