package generated

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"reflect"
	"strings"
	"text/template"
)

// certificate has the fields of Sprig's own type.
type certificate struct{ Cert, Key string }

// A signer is a generated certificate in its role as an authority.
type signer struct {
	id, family string
	// pair can sign. It is a new one where the deployed authority's key was never deployed.
	pair certificate
}

func (g *generator) addCertificates(functions template.FuncMap) {
	functions["genPrivateKey"] = g.privateKey
	functions["buildCustomCert"] = g.customCertificate
	functions["genCA"] = func(name string, days int) (certificate, error) { return g.certificate("genCA", "", name, days) }
	functions["genCAWithKey"] = func(name string, days int, key string) (certificate, error) {
		return g.certificate("genCAWithKey", key, name, days, key)
	}
	functions["genSelfSignedCert"] = func(name string, ips, hosts []any, days int) (certificate, error) {
		return g.certificate("genSelfSignedCert", "", name, ips, hosts, days)
	}
	functions["genSelfSignedCertWithKey"] = func(name string, ips, hosts []any, days int, key string) (certificate, error) {
		return g.certificate("genSelfSignedCertWithKey", key, name, ips, hosts, days, key)
	}
	functions["genSignedCert"] = func(name string, ips, hosts []any, days int, ca certificate) (certificate, error) {
		return g.certificate("genSignedCert", "", name, ips, hosts, days, ca)
	}
	functions["genSignedCertWithKey"] = func(name string, ips, hosts []any, days int, ca certificate, key string) (certificate, error) {
		return g.certificate("genSignedCertWithKey", key, name, ips, hosts, days, ca, key)
	}
}

// block draws a PEM block. The line break at its end is no part of the draw, since templates often trim it.
func (g *generator) block(call, label string, d draw, generate func() (string, error), arguments ...any) (string, error) {
	begin, end := "-----BEGIN "+label+"-----\n", "\n-----END "+label+"-----"
	d.pattern = begin + "[0-9A-Za-z+/=\n]+" + end
	text, err := g.text(call, d, func() (string, error) {
		text, err := generate()
		return strings.TrimSuffix(text, "\n"), err
	}, func(v variant, seed string) string { return begin + characters(letters, v, 32, seed, arguments) + end })
	return text + "\n", err
}

func (g *generator) privateKey(kind string) (string, error) {
	label, known := map[string]string{"": "RSA ", "rsa": "RSA ", "dsa": "DSA ", "ecdsa": "EC ", "ed25519": ""}[kind]
	generate := g.fromSprig("genPrivateKey", kind)
	if !known {
		return generate()
	}
	return g.block("genPrivateKey "+kind, label+"PRIVATE KEY", draw{lasting: true}, generate)
}

// certificate generates a certificate and, unless the template brings one, its key.
func (g *generator) certificate(function, key string, arguments ...any) (c certificate, err error) {
	var issuer signer
	for i, argument := range arguments {
		if ca, ok := argument.(certificate); ok && g.signer[ca.Cert].id != "" {
			issuer = g.signer[ca.Cert]
			arguments[i] = issuer.pair
		}
	}
	var fresh certificate
	if g.variant == genuine {
		if fresh, err = g.sprigCertificate(function, arguments...); err != nil {
			return c, err
		}
	}
	id := fmt.Sprint(function, " #", g.calls[function]+1)
	own := signer{id: id, family: cmp.Or(issuer.family, id)}
	c.Cert, _ = g.block(function, "CERTIFICATE", draw{family: own.family, issuer: issuer.id}, func() (string, error) { return fresh.Cert, nil }, arguments...)
	if c.Key = cmp.Or(fresh.Key, key); key == "" {
		c.Key, _ = g.block(function+" key", "RSA PRIVATE KEY", draw{family: own.family}, func() (string, error) { return fresh.Key, nil })
	}
	if own.pair = c; g.variant == genuine && key == "" && (c.Cert == fresh.Cert) != (c.Key == fresh.Key) {
		own.pair = fresh
	}
	g.signer[c.Cert] = own
	return c, nil
}

func (g *generator) sprigCertificate(function string, arguments ...any) (certificate, error) {
	result, err := g.call(function, arguments...)
	c, _ := reflect.TypeAssert[certificate](result.Convert(reflect.TypeFor[certificate]()))
	return c, err
}

// customCertificate also takes the certificates that this render has generated, which may be stand-ins.
func (g *generator) customCertificate(encodedCert, encodedKey string) (certificate, error) {
	cert, _ := base64.StdEncoding.DecodeString(encodedCert)
	key, err := base64.StdEncoding.DecodeString(encodedKey)
	if _, generated := g.signer[string(cert)]; generated {
		return certificate{string(cert), string(key)}, err
	}
	return g.sprigCertificate("buildCustomCert", encodedCert, encodedKey)
}
