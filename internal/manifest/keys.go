package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"

	yamlv2 "go.yaml.in/yaml/v2"
)

// checkKeys refuses keys that differ in YAML but not in JSON, such as 1 and "1". The converter keeps one of them
// at random, so that each reading could give another object.
func checkKeys(text, converted []byte) error {
	var before, after any
	if mayHaveConvertedKey(converted) && yamlv2.Unmarshal(text, &before) == nil && json.Unmarshal(converted, &after) == nil &&
		countKeys(before) != countKeys(after) {
		return errors.New(`two keys of a mapping are the same as text, as 1 and "1" are`)
	}
	return nil
}

// mayHaveConvertedKey spares most documents a second parse: it looks for a key that reads as a number or a boolean.
func mayHaveConvertedKey(converted []byte) bool {
	for upToKey := range bytes.SplitSeq(converted, []byte(`":`)) {
		key := upToKey[bytes.LastIndexByte(upToKey, '"')+1:]
		if len(bytes.Trim(key, "0123456789+-.e")) == 0 || slices.Contains([]string{"true", "false", ".inf", "-.inf", ".nan"}, string(key)) {
			return true
		}
	}
	return false
}

func countKeys(value any) (count int) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			count += countKeys(item)
		}
	case map[any]any:
		for _, item := range value {
			count += 1 + countKeys(item)
		}
	case map[string]any:
		for _, item := range value {
			count += 1 + countKeys(item)
		}
	}
	return count
}
