package repository

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestCredentialsGoOnlyWhereArgoCDWouldSendThem(t *testing.T) {
	access := Access{Permitted: func(url string) bool { return url != "https://unlisted.example" }}
	for _, fields := range []string{
		"repository url=https://git.example/a/app.git password=a",
		"repository url=https://git.example/b/app.git password=b",
		"repository url=git@git.example:a/ssh.git sshPrivateKey=key",
		"repo-creds url=https://hub.example password=hub",
		"repository url=https://hub.example/inherits type=helm",
		"repository url=https://charts.example/a type=helm password=charts",
		"repository url=https://charts.example/theirs type=helm password=theirs project=other",
		"repo-creds url=https://museum.example type=helm password=museum",
		"repo-creds url=https://unlisted.example type=helm password=unlisted",
		"repository url=registry.example/a type=helm enableOCI=true password=registry",
	} {
		kind, fields, _ := strings.Cut(fields, " ")
		secret := &corev1.Secret{Data: map[string][]byte{}}
		secret.Name, secret.Labels = fields, map[string]string{secretTypeLabel: kind}
		for field := range strings.FieldsSeq(fields) {
			key, value, _ := strings.Cut(field, "=")
			secret.Data[key] = []byte(value)
		}
		access.Secrets = append(access.Secrets, secret)
	}
	const app = "https://git.example/a/app"
	base := func(url, by string) Location { return Location{URL: url, NamedBy: by} }
	dependency := func(url string) Location { return Location{URL: url, Chart: "db", NamedBy: app} }
	for at, want := range map[Location]string{
		{URL: app}:                     "https://git.example/a/app.git a",
		{URL: "git@git.example/a/ssh"}: "git@git.example:a/ssh.git key",

		base("https://git.example/b/app.git", app):                    "https://git.example/b/app.git a",
		base("http://git.example/b/app.git", app):                     "http://git.example/b/app.git ",
		base("https://hub.example/b", app):                            "https://hub.example/b ",
		base("https://git.example/b/app.git", "https://open.example"): "https://git.example/b/app.git ",
		base("git@other.example:b", "git@git.example:a/ssh.git"):      "git@other.example:b key",

		dependency("https://charts.example/a/"):     "https://charts.example/a charts",
		dependency("https://charts.example/theirs"): "https://charts.example/theirs ",
		dependency("https://museum.example/b"):      "https://museum.example/b museum",
		dependency("https://unlisted.example/b"):    "https://unlisted.example/b ",
		dependency("https://hub.example/b"):         "https://hub.example/b ",
		dependency("https://hub.example/inherits"):  "https://hub.example/inherits hub",
		dependency("https://git.example/b/app.git"): "https://git.example/b/app.git ",
		dependency("oci://registry.example/a/more"): "oci://registry.example/a/more registry",
		dependency("oci://registry.example/ab"):     "oci://registry.example/ab ",
	} {
		if e, err := access.endpoint(at, "default"); err != nil || e.url+" "+e.password+e.sshKey != want {
			t.Errorf("%+v: got %s with %q, %v; want %s", at, e.url, e.password+e.sshKey, err, want)
		}
	}
	index := endpoint{url: "https://charts.example/a", credentials: credentials{password: "charts"}}
	for url, want := range map[string]string{"oci://charts.example/db:1": "charts", "oci://registry.example/a": ""} {
		if got := access.listedRegistry(index, url, "default", false).password; got != want {
			t.Errorf("%s gets %q, want %q", url, got, want)
		}
	}
}
