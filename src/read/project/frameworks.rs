//! The frameworks that dependencies show.

/// Dependencies, each with its framework. One that is built on another comes before it.
type FrameworkTable = &'static [(&'static str, &'static str)];

pub fn of_language(language: &str) -> FrameworkTable {
    match language {
        "javascript" | "typescript" => JAVASCRIPT,
        "python" => PYTHON,
        "go" => GO,
        "java" | "kotlin" | "scala" => JVM,
        "rust" => RUST,
        "ruby" => RUBY,
        "php" => PHP,
        _ => &[],
    }
}

/// A `*` at the end of the pattern stands for anything.
pub fn matches(pattern: &str, name: &str) -> bool {
    match pattern.strip_suffix('*') {
        Some(start) => name.starts_with(start),
        None => name == pattern,
    }
}

/// Whether any of the patterns, which spaces separate, matches.
pub fn matches_any(name: &str, patterns: &str) -> bool {
    let mut patterns = patterns.split_whitespace();
    patterns.any(|pattern| matches(pattern, name))
}

const JAVASCRIPT: FrameworkTable = &[
    ("@nestjs/core", "nestjs"),
    ("next", "nextjs"),
    ("nuxt", "nuxt"),
    ("@sveltejs/kit", "sveltekit"),
    ("@remix-run/*", "remix"),
    ("astro", "astro"),
    ("@adonisjs/core", "adonisjs"),
    ("@strapi/strapi", "strapi"),
    ("@angular/core", "angular"),
    ("fastify", "fastify"),
    ("koa", "koa"),
    ("@hapi/hapi", "hapi"),
    ("hono", "hono"),
    ("restify", "restify"),
    ("express", "express"),
    ("@apollo/server", "apollo"),
    ("apollo-server", "apollo"),
    ("vue", "vue"),
    ("svelte", "svelte"),
    ("react-dom", "react"),
    ("@grpc/grpc-js", "grpc"),
];

const PYTHON: FrameworkTable = &[
    ("django", "django"),
    ("fastapi", "fastapi"),
    ("flask", "flask"),
    ("litestar", "litestar"),
    ("sanic", "sanic"),
    ("quart", "quart"),
    ("starlette", "starlette"),
    ("tornado", "tornado"),
    ("falcon", "falcon"),
    ("pyramid", "pyramid"),
    ("bottle", "bottle"),
    ("streamlit", "streamlit"),
    ("apache-airflow", "airflow"),
    ("celery", "celery"),
];

const GO: FrameworkTable = &[
    ("github.com/go-kratos/kratos*", "kratos"),
    ("github.com/zeromicro/go-zero", "go-zero"),
    ("github.com/gin-gonic/gin", "gin"),
    ("github.com/labstack/echo*", "echo"),
    ("github.com/gofiber/fiber*", "fiber"),
    ("github.com/go-chi/chi*", "chi"),
    ("github.com/go-kit/kit", "go-kit"),
    ("github.com/gorilla/mux", "gorilla"),
];

const JVM: FrameworkTable = &[
    ("io.quarkus*", "quarkus"),
    ("io.micronaut*", "micronaut"),
    ("io.ktor:ktor-server*", "ktor"),
    ("io.dropwizard:*", "dropwizard"),
    ("io.helidon*", "helidon"),
    ("org.springframework*", "spring"),
    ("io.vertx:*", "vertx"),
    ("io.javalin:*", "javalin"),
];

const RUST: FrameworkTable = &[
    ("axum", "axum"),
    ("actix-web", "actix"),
    ("rocket", "rocket"),
    ("warp", "warp"),
    ("poem", "poem"),
    ("tonic", "tonic"),
];

const RUBY: FrameworkTable = &[
    ("rails", "rails"),
    ("railties", "rails"),
    ("hanami", "hanami"),
    ("sinatra", "sinatra"),
    ("grape", "grape"),
    ("roda", "roda"),
];

const PHP: FrameworkTable = &[
    ("laravel/framework", "laravel"),
    ("laravel/lumen-framework", "lumen"),
    ("symfony/framework-bundle", "symfony"),
    ("slim/slim", "slim"),
    ("cakephp/cakephp", "cakephp"),
    ("yiisoft/yii2", "yii"),
    ("codeigniter4/framework", "codeigniter"),
];
