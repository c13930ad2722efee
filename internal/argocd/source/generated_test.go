package source_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/crypto/bcrypt"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/source"
	"github.com/flotilla-dev/flotilla/internal/argocd/source/render"
)

// destination holds the objects that have been synced, by name.
type destination struct {
	*fixture
	mu      sync.Mutex
	objects map[string]*unstructured.Unstructured
	synced  source.Target
}

func deploy(t *testing.T, templates string) *destination {
	d := &destination{fixture: setUp(t, files{"Chart.yaml": chartFile, "values.yaml": "host: db", "templates/all.yaml": templates})}
	d.sync("")
	return d
}

func (d *destination) live(_ context.Context, wanted render.Object) (found []*unstructured.Unstructured, _ error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(d.objects)) {
		if o := d.objects[name]; o.GetKind() == wanted.Kind && (wanted.Name == "" || wanted.Name == name) {
			found = append(found, o)
		}
	}
	return found, nil
}

func (d *destination) requestWith(values string) source.Request {
	request := d.request("path: ., helm: {values: '" + values + "'}")
	request.Live, request.Synced = d.live, d.synced
	return request
}

// elsewhere renders on a replica that remembers nothing.
func (d *destination) elsewhere(values string) source.Result {
	d.t.Helper()
	d.renderer = source.New(source.Options{})
	d.t.Cleanup(d.renderer.Close)
	return d.render(d.requestWith(values))
}

func byName(objects []*unstructured.Unstructured) map[string]*unstructured.Unstructured {
	all := map[string]*unstructured.Unstructured{}
	for _, o := range objects {
		all[o.GetName()] = o
	}
	return all
}

func (d *destination) sync(values string) {
	d.t.Helper()
	result := d.elsewhere(values)
	d.objects, d.synced = byName(result.Objects), source.Target{Sources: d.requestWith(values).Sources, Revisions: result.Revisions}
}

func (d *destination) expectSynced(values string) {
	d.t.Helper()
	if difference := cmp.Diff(d.objects, byName(d.elsewhere(values).Objects)); difference != "" {
		d.t.Errorf("another replica would change what is deployed:\n%s", difference)
	}
}

func (d *destination) data(name, key string) string {
	d.t.Helper()
	text, _, _ := unstructured.NestedString(d.objects[name].Object, "data", key)
	if decoded, _ := base64.StdEncoding.DecodeString(text); d.objects[name].GetKind() == "Secret" {
		text = string(decoded)
	}
	if text == "" {
		d.t.Fatalf("%s has no %s", name, key)
	}
	return text
}

func (d *destination) setData(name, key, value string) {
	if d.objects[name].GetKind() == "Secret" {
		value = base64.StdEncoding.EncodeToString([]byte(value))
	}
	if err := unstructured.SetNestedField(d.objects[name].Object, value, "data", key); err != nil {
		d.t.Fatal(err)
	}
}

// unmark leaves the objects as Argo CD, or an earlier release of ours, would have synced them.
func (d *destination) unmark() {
	for _, o := range d.objects {
		annotations := o.GetAnnotations()
		if delete(annotations, v1alpha1.AnnotationGeneratedFor); len(annotations) == 0 {
			annotations = nil
		}
		o.SetAnnotations(annotations)
	}
}

func secret(name string) string {
	return "\n---\n" + strings.Replace(configMap(name), "ConfigMap", "Secret", 1)
}

func document(name string) string { return "\n---\n" + configMap(name) }

func TestEveryGeneratedValueIsKeptOnAnyReplicaAndIsNewInAnyOtherCluster(t *testing.T) {
	calls := map[string]string{
		"alphanum": "randAlphaNum 16", "alpha": "randAlpha 16", "numeric": "randNumeric 16", "ascii": "randAscii 16", "bytes": "randBytes 16 | b64enc",
		"uuid": "uuidv4", "int": "randInt 0 1000000000000", "upper": "randAlpha 16 | upper", "hash": "randAlpha 16 | sha256sum",
		"shuffled": `shuffle "abcdefghijklmnopqrst"`, "bcrypt": `bcrypt "a"`, "htpasswd": `htpasswd "a" "b"`, "aes": `encryptAES "a" "b"`,
		"key": `genPrivateKey "ecdsa"`, "certificate": `(genSelfSignedCertWithKey "a" nil nil 1 (genPrivateKey "ed25519")).Cert`,
		"now": "now", "date": `date "15:04:05.000000000" .Values.absent`,
	}
	// These may well come out the same twice.
	others := map[string]string{
		"short": "randNumeric 1", "coin": "randInt 0 2", "year": `now | date "2006"`, "ago": "ago 0",
	}
	var fields strings.Builder
	for key, call := range calls {
		fields.WriteString("  " + key + ": {{ " + call + " | toString | quote }}\n")
	}
	for key, call := range others {
		fields.WriteString("  " + key + ": {{ " + call + " | toString | quote }}\n")
	}
	d := deploy(t, secret("secret")+"stringData:\n"+fields.String()+document("plain")+"data:\n"+fields.String()+
		document(`job-{{ randAlphaNum 5 | lower }}`)+document(`at-{{ now.UnixNano }}`)+
		"spec: {containers: [{name: a, env: [{name: A, value: '{{ randAlpha 9 }}'}], args: [--at, '{{ now }}']}]}")
	for key := range others {
		d.setData("plain", key, "7")
	}
	d.expectSynced("")
	d.unmark()
	d.expectSynced("")

	here := &destination{fixture: d.fixture, objects: d.objects}
	d.objects = nil
	d.sync("")
	for key := range calls {
		if d.data("secret", key) == here.data("secret", key) {
			t.Errorf("%s can be guessed: it is %q twice", key, d.data("secret", key))
		}
	}
}

func TestAnOrderOfKeysIsKeptAtAdoptionAndHidesNoLaterDrift(t *testing.T) {
	d := deploy(t, document("a")+`data: {order: {{ keys (dict "a" 1 "b" 2 "c" 3) | join "" }}, token: {{ randAlpha 9 }}}`)
	token := d.data("a", "token")
	d.setData("a", "order", "edited")
	if d.sync(""); d.data("a", "order") != "abc" || d.data("a", "token") != token {
		t.Errorf("got %q and %q, want abc and %s", d.data("a", "order"), d.data("a", "token"), token)
	}
	d.unmark()
	d.setData("a", "order", "bca")
	d.expectSynced("")
}

func TestASecretThatLookupFindsStaysWhenAnotherOneAppears(t *testing.T) {
	d := deploy(t, `{{ if lookup "v1" "Secret" .Release.Namespace "once" }}`+secret("later")+`{{ else }}`+
		secret("once")+`stringData: {token: '{{ randAlpha 16 }}'}{{ end }}`)
	d.expectSynced("")
}

var database = `{{ $password := randAlphaNum 16 }}` +
	secret("password") + `data: {password: {{ b64enc $password }}}` +
	secret("client") + `stringData:
  url: postgres://shop:{{ $password }}@{{ .Values.host }}/shop
  auth: {{ htpasswd "shop" $password }}
  config: |
    host = {{ .Values.host }}
    salt = {{ randAlphaNum 20 }}
    written = {{ now }}` +
	document("pods") + `data: {roll: {{ randAlpha 10 }}}`

func (d *destination) expectOnePassword() string {
	d.t.Helper()
	password := d.data("password", "password")
	hash := strings.TrimPrefix(d.data("client", "auth"), "shop:")
	if err := bcrypt.CompareHashAndPassword([]byte(hash), []byte(password)); err != nil || !strings.Contains(d.data("client", "url"), ":"+password+"@") {
		d.t.Errorf("the password is %s, the URL %s, and the hash: %v", password, d.data("client", "url"), err)
	}
	return password
}

func TestANewReleaseKeepsPasswordsAndChangesTheRest(t *testing.T) {
	d := deploy(t, database)
	password, roll := d.expectOnePassword(), d.data("pods", "roll")
	salt := strings.Split(d.data("client", "config"), "\n")[1]
	d.unmark()
	d.Commit(files{"README": "unrelated"})
	d.expectSynced("")

	d.sync("host: other")
	if got := d.expectOnePassword(); got != password || !strings.HasSuffix(d.data("client", "url"), "@other/shop") {
		t.Errorf("the password %s became %s, in %s", password, got, d.data("client", "url"))
	}
	if config := d.data("client", "config"); !strings.HasPrefix(config, "host = other\n"+salt) || d.data("pods", "roll") == roll {
		t.Errorf("with %q and %q before, got %q and %q", salt, roll, config, d.data("pods", "roll"))
	}
	d.expectSynced("host: other")
}

func TestANewReleaseKeepsAPasswordThatTheTemplateRewrites(t *testing.T) {
	d := deploy(t, `{{ $key := randAlpha 16 | upper }}{{ $shared := randAlpha 16 | sha1sum }}{{ $token := uuidv4 | replace "-" "" }}`+
		secret("kept")+`stringData: {hash: {{ randAlphaNum 16 | sha256sum | quote }}, cut: {{ randAlpha 16 | trunc 12 }}, key: {{ $key }}}`+
		secret("client")+`stringData:
  key: key={{ $key }}
  salted: {{ print (randAlpha 8) .Values.host | sha256sum | quote }}
  shared: {{ quote $shared }}
  token: {{ quote $token }}
  url: https://{{ $token }}@{{ .Values.host }}
  at: {{ print (randAlpha 8) now | sha256sum | quote }}`+
		document("pods")+`data: {shared: {{ quote $shared }}, roll: {{ randAlpha 10 | upper }}}`)
	before := &destination{fixture: d.fixture, objects: d.objects}
	d.sync("host: other")
	for field, kept := range map[[2]string]bool{
		{"kept", "hash"}: true, {"kept", "cut"}: true, {"kept", "key"}: true, {"client", "key"}: true,
		{"client", "salted"}: false, {"client", "at"}: false, {"pods", "roll"}: false,
	} {
		if was, is := before.data(field[0], field[1]), d.data(field[0], field[1]); (was == is) != kept {
			t.Errorf("%s was %q, and is %q", field, was, is)
		}
	}
	if d.data("client", "shared") != d.data("pods", "shared") || d.data("client", "url") != "https://"+d.data("client", "token")+"@other" {
		t.Errorf("fields that share a value do not fit: %v, %v", d.objects["client"], d.objects["pods"])
	}
	d.expectSynced("host: other")
}

func TestAChecksumAnnotationRenewsNoHashedPassword(t *testing.T) {
	d := deploy(t, `{{ $password := randAlphaNum 32 | sha256sum }}`+secret("kept")+`stringData: {password: {{ quote $password }}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: pods, annotations: {checksum: {{ sha256sum $password | quote }}}}, data: {host: {{ .Values.host }}}}`)
	was := d.data("kept", "password")
	d.sync("host: other")
	if is := d.data("kept", "password"); is != was {
		t.Errorf("the password was %q, and is %q", was, is)
	}
	d.expectSynced("host: other")
}

func TestWhatIsEditedOrDeletedComesBackWithTheSamePassword(t *testing.T) {
	d := deploy(t, database)
	password := d.expectOnePassword()
	d.setData("client", "url", "postgres://shop:"+password+"@elsewhere/shop")
	d.setData("client", "config", strings.Replace(d.data("client", "config"), "host = db", "host = elsewhere", 1))
	if d.sync(""); strings.Contains(d.data("client", "url")+d.data("client", "config"), "elsewhere") {
		t.Errorf("drift was kept: %s, %s", d.data("client", "url"), d.data("client", "config"))
	}
	for _, name := range []string{"client", "password"} {
		delete(d.objects, name)
		if d.sync(""); d.expectOnePassword() != password {
			t.Errorf("without %s, the password changed", name)
		}
	}
	// Now nothing holds the password but its hash, which must follow the new one.
	delete(d.objects, "password")
	unstructured.RemoveNestedField(d.objects["client"].Object, "data", "url")
	d.sync("")
	d.expectOnePassword()
}

var webhook = `{{ $ca := genCA "ca" 365 }}{{ $pair := genSignedCert "hook" nil (list .Values.host) 365 $ca }}` +
	secret("serving") + `data: {crt: {{ b64enc $pair.Cert }}, key: {{ b64enc $pair.Key }}}` +
	document("bundle") + `data: {ca: {{ quote $ca.Cert }}}`

func (d *destination) expectTrusted(host string) {
	d.t.Helper()
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(d.data("bundle", "ca")))
	pair, err := tls.X509KeyPair([]byte(d.data("serving", "crt")), []byte(d.data("serving", "key")))
	if err == nil {
		_, err = pair.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: host})
	}
	if err != nil {
		d.t.Error(err)
	}
}

func TestACertificateAlwaysFitsItsAuthority(t *testing.T) {
	d := deploy(t, webhook)
	d.expectTrusted("db")
	d.expectSynced("")

	// Halfway through its own sync, a replica stays with what it has rendered.
	whole := d.objects
	d.objects = map[string]*unstructured.Unstructured{"serving": whole["serving"]}
	if again := byName(d.render(d.requestWith("")).Objects); !cmp.Equal(again, whole) {
		t.Error("the render changed in the middle of a sync")
	}
	// Another one has lost the authority, and finishes that sync with a new one. The next must mend that.
	d.objects["bundle"] = byName(d.elsewhere("").Objects)["bundle"]
	d.sync("")
	d.expectTrusted("db")

	delete(d.objects, "serving")
	d.sync("")
	d.expectTrusted("db")
	d.sync("host: other")
	d.expectTrusted("other")
}

func TestLookupKeepsAPasswordAsUnderHelm(t *testing.T) {
	d := deploy(t, `{{ define "password" }}{{ dig "data" "password" (randAlphaNum 16 | sha256sum | b64enc) (lookup "v1" "Secret" .Release.Namespace "password") }}{{ end }}
{{ if .Values.fail }}{{ include "password" . | b64dec | fail }}{{ end }}`+
		secret("password")+`data: {password: {{ include "password" . }}}`+
		document("pods")+`  annotations: {checksum: '{{ include "password" . | sha256sum }}'}
data: {host: {{ .Values.host }}}`+
		`{{ if not (lookup "v1" "Secret" .Release.Namespace "once") }}`+secret("once")+`stringData: {token: '{{ randAlpha 16 | upper }}'}{{ end }}`)
	d.expectSynced("")
	d.unmark()
	d.expectSynced("")

	token := d.data("once", "token")
	d.setData("password", "password", "hunter2")
	if d.sync("host: other"); d.data("password", "password") != "hunter2" || d.data("once", "token") != token {
		t.Errorf("an upgrade made them %q and %q", d.data("password", "password"), d.data("once", "token"))
	}
	d.expectError(d.requestWith("fail: true"), "***")

	request := d.requestWith("")
	request.Live = func(context.Context, render.Object) ([]*unstructured.Unstructured, error) {
		return nil, errors.New("forbidden")
	}
	if err := d.errorOf(request, "forbidden"); !errors.Is(err, source.ErrDestination) {
		t.Errorf("%v is not ErrDestination", err)
	}
}

func TestAChartThatRefusesStandInsKeepsItsValuesToo(t *testing.T) {
	d := deploy(t, secret("b")+`stringData: {hash: '{{ randAlpha 9 | sha256sum }}'}`+document("a")+`data: {text: '{{ encryptAES "key" (randAlpha 20) | decryptAES "key" }}'}`)
	d.expectSynced("")
}

// Live objects carry these digests. If they changed, every user's certificates and hashed passwords would be renewed by an upgrade.
func TestTheDigestOfAReleaseIsStable(t *testing.T) {
	d := deploy(t, database+"\n"+webhook+document("more")+`data: {a: '{{ uuidv4 }} {{ randBytes 4 }} {{ randNumeric 4 }} {{ randInt 1 9 }}'}`)
	if got, want := d.objects["password"].GetAnnotations()[v1alpha1.AnnotationGeneratedFor], "316979352dba1b8c 252d7775"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// A stand-in that a template leaves in its values must not reach a later render, which would deploy it.
func TestAValueThatATemplateStoresCannotBeGuessed(t *testing.T) {
	templates := func(name string) string {
		text := secret(name) + "stringData:\n"
		for key, place := range map[string]string{
			"top": ".Values", "default": ".Values.auth", "given": ".Values.given", "global": ".Values.global.auth", "item": "(first .Values.users)",
			"release": ".Release",
		} {
			text += "  " + key + ": {{ with " + place + ` }}{{ if not .password }}{{ $_ := set . "password" (randAlphaNum 16) }}{{ end }}{{ .password }}{{ end }}` + "\n"
		}
		return text
	}
	const defaults, given = "{auth: {user: a}, global: {auth: {user: a}}, users: [{name: a}]}", "{given: {user: a}, sub: {given: {user: a}}}"
	d := &destination{fixture: setUp(t, files{
		"Chart.yaml": chartFile, "values.yaml": defaults, "templates/all.yaml": templates("parent"),
		"charts/sub/Chart.yaml": "{apiVersion: v2, name: sub, version: 1.0.0}", "charts/sub/values.yaml": defaults, "charts/sub/templates/all.yaml": templates("child"),
	})}
	d.sync(given)
	d.expectSynced(given)
	here := &destination{fixture: d.fixture, objects: d.objects}
	d.objects = nil
	d.sync(given)
	for _, name := range []string{"parent", "child"} {
		for _, key := range []string{"top", "default", "given", "global", "item", "release"} {
			if d.data(name, key) == here.data(name, key) {
				t.Errorf("%s of the %s can be guessed: it is %q twice", key, name, d.data(name, key))
			}
		}
	}
}
