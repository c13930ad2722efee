// Command chartgen writes the chart's generated folder: the CRDs, each
// controller's RBAC rules, the dashboards and the alerts. It also writes the
// tables of metrics that end docs/reference.md.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-dev/flotilla/api/crds"
	"github.com/flotilla-dev/flotilla/metrics/monitoring"
)

// files are keyed by their path in the generated folder.
type files map[string][]byte

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "chartgen:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) != 2 {
		return errors.New("usage: chartgen REPOSITORY OUTPUT")
	}
	root, output := args[0], args[1]
	all := files{}
	for _, add := range []func() error{all.addCRDs, all.addMonitoring, func() error { return all.addRules(root) }} {
		if err := add(); err != nil {
			return err
		}
	}
	if err := os.RemoveAll(output); err != nil {
		return err
	}
	for name, data := range all {
		path := filepath.Join(output, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data, 0o644)); err != nil {
			return err
		}
	}
	return writeReference(filepath.Join(root, "docs", "reference.md"))
}

func writeReference(path string) error {
	const mark = "<!-- `make generate` writes the rest of this page from the definitions in metrics/. -->\n"
	page, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	written, _, found := bytes.Cut(page, []byte(mark))
	if !found {
		return fmt.Errorf("%s lacks the line %q", path, mark)
	}
	return os.WriteFile(path, append(written, mark+monitoring.Reference()...), 0o644)
}

// addCRDs marks each CRD to be kept, since deleting one deletes all objects of its kind.
func (f files) addCRDs() error {
	for _, family := range crds.Families() {
		stream, err := crds.Family(family)
		if err != nil {
			return err
		}
		var out []byte
		for _, document := range bytes.Split(append([]byte("\n"), stream...), []byte("\n---\n"))[1:] {
			var crd unstructured.Unstructured
			if err := yaml.Unmarshal(document, &crd); err != nil {
				return fmt.Errorf("a CRD of %s: %w", family, err)
			}
			annotations := map[string]string{"helm.sh/resource-policy": "keep", "argocd.argoproj.io/sync-options": "Prune=false,Delete=false"}
			maps.Copy(annotations, crd.GetAnnotations())
			crd.SetAnnotations(annotations)
			data, err := yaml.Marshal(crd.Object)
			if err != nil {
				return err
			}
			out = fmt.Appendf(out, "---\n%s", data)
		}
		f["crds/"+family+".yaml"] = out
	}
	return nil
}

func (f files) addMonitoring() error {
	dashboards, err := monitoring.Dashboards()
	if err != nil {
		return err
	}
	for name, data := range dashboards {
		f["dashboards/"+name+".json"] = data
	}
	f["alerts.yaml"], err = monitoring.Alerts()
	return err
}

func (f files) addRules(root string) error {
	paths, err := filepath.Glob(filepath.Join(root, "controllers", "*", "rbac*.yaml"))
	if err != nil {
		return err
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if err := yaml.UnmarshalStrict(data, &[]rbacv1.PolicyRule{}); err != nil {
			return fmt.Errorf("%s is not a list of rules: %w", path, err)
		}
		f["rbac/"+filepath.Base(filepath.Dir(path))+"/"+filepath.Base(path)] = data
	}
	return nil
}
