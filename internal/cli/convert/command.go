// Package convert is `flotilla convert`, which turns OpenShift's manifests into ones that plain Kubernetes takes.
package convert

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/internal/cli/kube"
	"github.com/flotilla-dev/flotilla/internal/manifest"
)

// maxBytes bounds each file, and the text that parameters add to the whole.
const maxBytes = 64 << 20

type options struct {
	files, params, paramFiles []string
	strict                    bool
	output                    kube.Output
}

// Command returns `flotilla convert`. It needs no cluster.
func Command() *cobra.Command {
	var o options
	cmd := &cobra.Command{
		Use:   "convert -f FILE...",
		Short: "Turn OpenShift manifests and Templates into manifests that apply here",
		Long: `Turn OpenShift manifests and Templates into manifests that apply here.

The manifests go to standard output. What cannot be carried over, or needs attention, is named on standard error.`,
		Example: `  flotilla convert -f template.json -p NAME=shop | kubectl apply -f -
  oc get dc,rc,is,svc -o yaml | flotilla convert -f - > shop.yaml`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	cmd.Flags().StringArrayVarP(&o.files, "filename", "f", nil, "file or folder of YAML or JSON, or - for standard input; may be repeated")
	cmd.Flags().StringArrayVarP(&o.params, "param", "p", nil, "NAME=VALUE of a Template parameter; may be repeated")
	cmd.Flags().StringArrayVar(&o.paramFiles, "param-file", nil, "file of NAME=VALUE lines; --param wins over it")
	cmd.Flags().BoolVar(&o.strict, "strict", false, "fail, and print no manifest, if an object cannot be carried over as it runs")
	o.output.AddFlag(cmd)
	_ = cmd.MarkFlagRequired("filename") // fails only for an unknown flag
	return cmd
}

func (o *options) run(cmd *cobra.Command) error {
	values, err := o.values(cmd.InOrStdin())
	if err != nil {
		return err
	}
	c := newConverter(values)
	files, err := expandFolders(o.files)
	if err != nil {
		return err
	}
	for _, file := range files {
		data, err := read(file, cmd.InOrStdin())
		if err != nil {
			return err
		}
		if err := c.addFile(data); err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
	}
	if err := c.finish(); err != nil {
		return err
	}
	for _, note := range c.notes {
		fmt.Fprintln(cmd.ErrOrStderr(), note)
	}
	if o.strict && c.leftOut > 0 {
		return fmt.Errorf("%d of the objects cannot be carried over", c.leftOut)
	}
	if o.strict && c.unsure > 0 {
		return errors.New("a DeploymentConfig may start with other images than it runs")
	}
	return o.print(cmd.OutOrStdout(), c.objects)
}

func (o *options) print(out io.Writer, objects []*unstructured.Unstructured) error {
	if o.output == kube.JSON || o.output == kube.Name {
		return o.output.PrintList(out, objects)
	}
	for _, obj := range objects {
		fmt.Fprintln(out, "---")
		if err := new(kube.YAML).Encode(out, obj); err != nil {
			return err
		}
	}
	return nil
}

// values never quotes a line or a flag in its errors, as they hold passwords.
func (o *options) values(stdin io.Reader) (map[string]string, error) {
	values := map[string]string{}
	for _, file := range o.paramFiles {
		data, err := read(file, stdin)
		if err != nil {
			return nil, err
		}
		for i, line := range bytes.Split(manifest.Text(data), []byte("\n")) {
			text := strings.TrimSpace(string(line))
			if text == "" || text[0] == '#' {
				continue
			}
			name, value, ok := strings.Cut(strings.TrimPrefix(text, "export "), "=")
			if !ok {
				return nil, fmt.Errorf("%s: line %d is not NAME=VALUE", file, i+1)
			}
			values[strings.TrimSpace(name)] = unquote(strings.TrimSpace(value))
		}
	}
	for _, param := range o.params {
		name, value, ok := strings.Cut(param, "=")
		if !ok {
			return nil, errors.New("--param must be NAME=VALUE")
		}
		values[name] = value
	}
	return values, nil
}

var (
	quotedValue = regexp.MustCompile(`^(?:"(.*?)"|'(.*?)')(?:\s+#.*)?$`)
	comment     = regexp.MustCompile(`\s+#.*`)
)

// unquote reads a value as a shell does: outside quotes, a # after a space starts a comment.
func unquote(value string) string {
	if match := quotedValue.FindStringSubmatch(value); match != nil {
		return match[1] + match[2]
	}
	return comment.ReplaceAllString(value, "")
}

func expandFolders(paths []string) (files []string, err error) {
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			files = append(files, path) // reading it reports the error
			continue
		}
		entries, err := os.ReadDir(path)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(entry.Name()))) {
				files = append(files, filepath.Join(path, entry.Name()))
			}
		}
	}
	return files, nil
}

func read(name string, stdin io.Reader) ([]byte, error) {
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		stdin = file
	}
	data, err := io.ReadAll(io.LimitReader(stdin, maxBytes+1))
	if err == nil && len(data) > maxBytes {
		err = fmt.Errorf("%s is larger than %d MiB", name, maxBytes>>20)
	}
	return data, err
}
