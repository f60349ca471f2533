//! Templates, each with what it must give.

use super::placed::{PlacedText, UNKNOWN};
use super::run::TemplateRunner;
use super::value::Value;
use crate::problem::{Place, Result};
use crate::read::no_files::NoFiles;
use crate::read::syntax::yaml_parser::parse_yaml_with_quotes;

const VALUES: &str = "name: web\nport: 80\nquoted: 'false'\nurl: http://{{ .name }}\n\
    list: [a, b]\nmap: {z: 1, a: {b: [{c: d, e: 'x: y'}]}}\n";

fn render(template: &str) -> Result<PlacedText> {
    let values = parse_yaml_with_quotes(VALUES, &Place::file("values"))?;
    let mut runner = TemplateRunner::new(&NoFiles);
    runner.add("main", template, &Place::file("main").at(1, 0))?;
    runner.include("main", &Value::from_yaml(&values[0]))
}

const CASES: &[(&str, &str)] = &[
    ("a {{- .name -}} \n b{{/* }} */}}", "awebb"),
    (
        "{{ .port }} {{ .no.such }}|{{ if .quoted }}text{{ end }}",
        "80 |text",
    ),
    (
        "{{ if .x }}1{{ else if eq .port 1 80 }}2{{ else }}3{{ end }}",
        "2",
    ),
    (
        "{{ with .x }}1{{ else with $n := .name }}{{ . }}{{ $n }}{{ end }}",
        "webweb",
    ),
    (
        "{{ range $k, $v := .map }}{{ $k }}{{ end }}{{ range .x }}{{ else }}!{{ end }}",
        "az!",
    ),
    (
        "{{ range 9 }}{{ if eq . 1 }}{{ continue }}{{ end }}\
         {{ . }}{{ if gt . 1 }}{{ break }}{{ end }}{{ end }}",
        "02",
    ),
    (
        "{{ $a := 1 }}{{ if 1 }}{{ $a = 2 }}{{ $a := 3 }}{{ end }}{{ $a }}",
        "2",
    ),
    (
        r#"{{ define "d" }}<{{ $ }}>{{ end }}{{ include "d" 1 | quote }}{{ template "d" 2 }}"#,
        "\"<1>\"<2>",
    ),
    ("{{ tpl .url . }}", "http://web"),
    (
        r#"{{ or .x .name (nonsense) }} {{ and 1 0 }} {{ .x | default "d" }}"#,
        "web 0 d",
    ),
    (
        r#"{{ printf "%s-%d%%" .name .port | trunc 4 | trimSuffix "-" | upper }}"#,
        "WEB",
    ),
    (
        r#"{{ $d := dict "a" 1 }}{{ merge (set $d "b" 2) (dict "a" 3 "c" 4) | toJson }}"#,
        r#"{"a":1,"b":2,"c":4}"#,
    ),
    (
        "{{ toYaml .map | nindent 1 }}",
        "\n a:\n   b:\n   - c: d\n     e: 'x: y'\n z: 1",
    ),
    (
        r#"{{ (fromYaml "a: [1, b]").a | join "+" }} {{ index .list 1 }}"#,
        "1+b b",
    ),
    (
        r#"{{ regexReplaceAll "(\\w+)-\\d" "db-1" "${1}" }} {{ (split ":" "a:1")._1 }}"#,
        "db 1",
    ),
    (
        r#"{{ semverCompare ">= 1.19-0, <2" "v1.30.1" }} {{ semverCompare "~1.2 || ^3" "1.3.0" }}"#,
        "true false",
    ),
    (
        r#"{{ randAlphaNum 8 | b64enc }} {{ now | date "06" }} {{ (genCA "a" 1).Cert }}"#,
        "? ? ?",
    ),
    (
        r#"{{ required "!" .x }} {{ lookup "v1" "Secret" "a" "b" | len }} {{ include "x" . }}"#,
        "? 0 ?",
    ),
];

#[test]
fn templates_give_what_go_would() {
    for (template, expected) in CASES {
        let text = render(template).unwrap().text.replace(UNKNOWN, "?");
        assert_eq!(text, *expected, "{template}");
    }
}

#[test]
fn a_line_is_cited_where_a_person_would_change_it() {
    let template = "{{- define \"d\" }}\nd: 1\n{{- end -}}\nname: {{ .name }}\n\
        a: {{ .name | quote }}\nb: {{ .name }}:80\n{{- include \"d\" . }}\n{{ toYaml .list }}";
    let lines = render(template).unwrap().lines.into_iter().flatten();
    let places: Vec<String> = lines.map(|place| place.to_string()).collect();
    assert_eq!(
        places.join(" "),
        "main:4 values:1 main:6 main:2 values:5 values:5"
    );
}

#[test]
fn what_would_never_end_is_stopped() {
    for (template, cause) in [
        (
            r#"{{ define "a" }}{{ (include "a" .) }}{{ end }}{{ include "a" . }}"#,
            "120 levels",
        ),
        (
            r#"{{ $t := "{{ tpl . . }}" }}{{ tpl $t $t }}"#,
            "120 levels",
        ),
        (
            "{{ $l := until 999 }}{{ range $l }}{{ range $l }}{{ range $l }}\
             {{ end }}{{ end }}{{ end }}",
            "the chart",
        ),
        (
            "{{ $a := .name }}{{ range 99 }}{{ $a = cat $a $a }}{{ end }}",
            "128 MiB",
        ),
        ("{{ repeat 99999999999 .name }}", "128 MiB"),
        ("{{ until 99999999999 }}", "128 MiB"),
        (r#"{{ set . "own" . | toYaml }}"#, "64 levels"),
        (
            "{{ $a := list }}{{ range 99999 }}{{ $a = list $a }}{{ end }}{{ $a }}",
            "64 levels",
        ),
    ] {
        let problem = render(template).err().unwrap();
        assert!(problem.cause.contains(cause), "{template}: {problem}");
        assert_eq!(problem.place.unwrap().to_string(), "main:1");
    }
}

#[test]
fn no_mutation_of_a_template_causes_a_panic() {
    let pieces = [
        "{{", "}}", "(", ")", "\"", "é", " -1 ", "|", ".", "$", " nil ", "`", "-", "",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let mut rendered = 0;
    for (template, _) in CASES.iter().cycle().take(5_000) {
        let mut template = (*template).to_owned();
        let start = random.usize(..template.len());
        let end = template.len().min(start + random.usize(..4));
        template.replace_range(start..end, pieces[random.usize(..pieces.len())]);
        rendered += usize::from(render(&template).is_ok());
    }
    assert!((500..4_500).contains(&rendered), "{rendered}");
}
