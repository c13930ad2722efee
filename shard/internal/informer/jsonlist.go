package informer

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// readList gives each item of a list in JSON to each, which must not keep the bytes.
func readList(from io.Reader, each func([]byte) error) (page metav1.ListMeta, err error) {
	decoder := json.NewDecoder(from)
	var value json.RawMessage
	err = within(decoder, '{', func() error {
		switch field, err := decoder.Token(); {
		case err != nil:
			return err
		case field == "metadata":
			return decoder.Decode(&page)
		case field != "items":
			return decoder.Decode(&value)
		}
		return within(decoder, '[', func() error {
			if err := decoder.Decode(&value); err != nil {
				return err
			}
			return each(value)
		})
	})
	if err == nil && page.ResourceVersion == "" {
		err = errors.New("the list has no resourceVersion")
	}
	return page, err
}

// within calls next for each member of the object or array that comes next, which may be null.
func within(decoder *json.Decoder, opening json.Delim, next func() error) error {
	token, err := decoder.Token()
	if err != nil || token == nil {
		return err
	}
	if token != opening {
		return fmt.Errorf("the list has %v where %v belongs", token, opening)
	}
	for decoder.More() {
		if err := next(); err != nil {
			return err
		}
	}
	_, err = decoder.Token()
	return err
}
