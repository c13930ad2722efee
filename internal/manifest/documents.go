// Package manifest reads Kubernetes objects from YAML or JSON as people save it: with a byte order mark, in UTF-16,
// with any line ending, and with empty documents. Its errors name a line and never quote a value, which may be secret.
package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	yamlv2 "go.yaml.in/yaml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"sigs.k8s.io/yaml"
)

// maxAliasBytes is how much YAML aliases may add to one file.
const maxAliasBytes = 8 << 20

var (
	// quotedValue matches the parts of the parser's errors that repeat the input.
	quotedValue = regexp.MustCompile("(?s)(anchor) '.*'|(map key): .*|, key: .*| `.*`")
)

// Document is one non-empty document of a file.
type Document struct {
	Line int // where it starts, from 1
	JSON []byte
}

// Decode returns data in UTF-8 and without its byte order mark, if it has one. Any other data stays as it is.
func Decode(data []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // What is malformed is replaced, and is no error.
	return text
}

// Text is Decode, with \n as the line ending.
func Text(data []byte) []byte {
	if data = Decode(data); bytes.IndexByte(data, '\r') < 0 {
		return data
	}
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	return bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
}

// Documents splits a YAML stream or a sequence of JSON values, and leaves out the empty documents.
func Documents(data []byte) ([]Document, error) {
	text := Text(data)
	if docs, ok := jsonDocuments(text); ok {
		return docs, nil
	}
	var docs []Document
	budget := len(text) + maxAliasBytes
	for _, c := range split(text) {
		if budget -= c.expandedSize(); budget < 0 {
			return nil, fmt.Errorf("line %d: YAML aliases expand to more than %d MiB", c.line, maxAliasBytes>>20)
		}
		converted, err := toJSON(c.text)
		if err != nil {
			return nil, c.explain(err)
		}
		if string(converted) != "null" {
			docs = append(docs, Document{Line: c.line, JSON: converted})
		}
	}
	return docs, nil
}

// jsonDocuments reports false for anything but JSON. Broken JSON is left to the YAML parser, which names the line.
func jsonDocuments(text []byte) ([]Document, bool) {
	if start := bytes.TrimSpace(text); len(start) == 0 || start[0] != '{' && start[0] != '[' {
		return nil, false
	}
	var docs []Document
	line, counted := 1, 0
	for decoder := json.NewDecoder(bytes.NewReader(text)); ; {
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return docs, errors.Is(err, io.EOF)
		}
		start := int(decoder.InputOffset()) - len(value)
		line, counted = line+bytes.Count(text[counted:start], []byte("\n")), start
		docs = append(docs, Document{Line: line, JSON: value})
	}
}

// chunk is the text of one YAML document, from its first line of content.
type chunk struct {
	line int
	text []byte
}

func split(text []byte) []chunk {
	var chunks []chunk
	number, open := 0, false
	for line := range bytes.Lines(text) {
		number++
		line = bytes.TrimPrefix(line, []byte("\ufeff")) // left by joining files
		if rest, ok := cutMarker(line); ok {
			line, open = rest, false
		}
		if !open {
			if content := bytes.TrimSpace(line); len(content) == 0 || content[0] == '#' || line[0] == '%' {
				continue
			}
			chunks, open = append(chunks, chunk{line: number}), true
		}
		last := &chunks[len(chunks)-1]
		last.text = append(last.text, line...)
		if !bytes.HasSuffix(line, []byte("\n")) {
			last.text = append(last.text, '\n') // as kubectl does; it shows in a block scalar
		}
	}
	return chunks
}

// cutMarker returns what follows a document's start or end marker.
func cutMarker(line []byte) ([]byte, bool) {
	if !bytes.HasPrefix(line, []byte("---")) && !bytes.HasPrefix(line, []byte("...")) {
		return nil, false
	}
	rest := line[3:]
	return bytes.TrimLeft(rest, " \t"), len(rest) == 0 || strings.IndexByte(" \t\n#", rest[0]) >= 0
}

func toJSON(text []byte) ([]byte, error) {
	// The converter stops after the first value. Where that is in brackets or indented, it would drop what follows.
	if first := bytes.TrimLeft(text, "\n"); len(first) > 0 && strings.IndexByte("{[ ", first[0]) >= 0 {
		var value any
		decoder := yamlv2.NewDecoder(bytes.NewReader(text))
		if decoder.Decode(&value) == nil {
			if err := decoder.Decode(&value); err != nil && !errors.Is(err, io.EOF) {
				return nil, err
			}
		}
	}
	converted, err := yaml.YAMLToJSON(text)
	if err != nil {
		return nil, err
	}
	return converted, checkKeys(text, converted)
}

// explain parses the chunk again at its place in the file, so that the parser counts the file's lines.
func (c chunk) explain(err error) error {
	if _, placed := toJSON(append(bytes.Repeat([]byte("\n"), c.line-1), c.text...)); placed != nil {
		err = placed
	}
	message := quotedValue.ReplaceAllString(strings.TrimPrefix(err.Error(), "yaml: "), "$1$2")
	if strings.HasPrefix(message, "line ") {
		return errors.New(message)
	}
	return fmt.Errorf("line %d: %s", c.line, message)
}

// expandedSize measures a document with its aliases written out. The parser bounds their number, but not their size.
func (c chunk) expandedSize() int {
	var value any
	if bytes.IndexByte(c.text, '&') < 0 || bytes.IndexByte(c.text, '*') < 0 || yamlv2.Unmarshal(c.text, &value) != nil {
		return len(c.text)
	}
	return size(value)
}

func size(value any) int {
	total := 1
	switch value := value.(type) {
	case string:
		total += len(value)
	case []any:
		for _, item := range value {
			total += size(item)
		}
	case map[any]any:
		for key, item := range value {
			total += size(key) + size(item)
		}
	}
	return total
}
