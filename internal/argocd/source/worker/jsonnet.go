package worker

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/google/go-jsonnet"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/source/render"
	"github.com/flotilla-dev/flotilla/internal/manifest"
)

func evaluateJsonnet(job render.Job, ask render.Ask, file string) ([]byte, error) {
	var options v1alpha1.ApplicationSourceJsonnet
	if job.Source.Directory != nil {
		options = job.Source.Directory.Jsonnet
	}
	vm := jsonnet.MakeVM()
	vm.ErrorFormatter.SetMaxStackTraceSize(6)
	bind := func(variables []v1alpha1.JsonnetVar, asText, asCode func(name, value string)) {
		for _, variable := range variables {
			if value := ask.Expand(variable.Value); variable.Code {
				asCode(variable.Name, value)
			} else {
				asText(variable.Name, value)
			}
		}
	}
	bind(options.ExtVars, vm.ExtVar, vm.ExtCode)
	bind(options.TLAs, vm.TLAVar, vm.TLACode)
	libraries := append([]string{job.Dir}, options.Libs...)
	slices.Reverse(libraries) // the last one wins, as with jsonnet -J
	vm.Importer(&importer{files: render.Files{Ask: ask}, libraries: libraries, read: map[string]jsonnet.Contents{}})
	output, err := vm.EvaluateFile(file)
	if err != nil {
		// Blank lines set off the quotation of a faulty line, which may hold a secret.
		message, _, _ := strings.Cut(err.Error(), "\n\n")
		return nil, errors.New(strings.Join(strings.Fields(message), " "))
	}
	return []byte(output), nil
}

type importer struct {
	files     render.Files
	libraries []string
	read      map[string]jsonnet.Contents // the VM insists on getting the same value again
}

func (i *importer) Import(from, name string) (jsonnet.Contents, string, error) {
	if path.IsAbs(name) {
		return jsonnet.Contents{}, "", fmt.Errorf("import %q: it is outside the repository", name)
	}
	var refused error
	for _, folder := range append([]string{path.Dir(from)}, i.libraries...) {
		file := strings.TrimPrefix(path.Join(folder, name), "/")
		if contents, ok := i.read[file]; ok {
			return contents, file, nil
		}
		data, err := i.files.ReadFile(file)
		if err == nil {
			if extension := path.Ext(file); extension == ".jsonnet" || extension == ".libsonnet" || extension == ".json" {
				data = withoutByteOrderMark(data)
			}
			i.read[file] = jsonnet.MakeContentsRaw(data)
			return i.read[file], file, nil
		}
		if refused == nil && !errors.Is(err, fs.ErrNotExist) {
			refused = err
		}
	}
	if refused == nil {
		refused = fs.ErrNotExist
	}
	return jsonnet.Contents{}, "", fmt.Errorf("import %q: %w", name, refused)
}

// withoutByteOrderMark makes readable a file that the tools would refuse. Any other is left exactly as it is, since
// its bytes may end up in an object or a checksum.
func withoutByteOrderMark(data []byte) []byte {
	if bytes.Equal(manifest.Decode(data), data) {
		return data
	}
	return manifest.Text(data)
}
