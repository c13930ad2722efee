package election

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// repeatable reports whether a write that is sent twice has its effect only once.
func repeatable(request *http.Request) bool {
	switch {
	case request.Body == nil || request.Body == http.NoBody:
		return true
	case request.GetBody == nil:
		return false
	case request.URL.Query().Has("dryRun"):
		return true
	case request.Method == http.MethodPost:
		object, err := metadataOf(request)
		return err == nil && (object.Name != "" || object.GenerateName == "")
	case request.Header.Get("Content-Type") == string(types.JSONPatchType):
		// Unlike other patches, one of these can add to a list, or take from it, each time.
		patch, err := bodyOf(request)
		return err == nil && bytes.Contains(patch, []byte(`"/metadata/resourceVersion"`))
	}
	return true
}

func bodyOf(request *http.Request) ([]byte, error) {
	body, err := request.GetBody()
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return io.ReadAll(body)
}

// protobufPrefix starts a message in Kubernetes' envelope.
const protobufPrefix = "k8s\x00"

func metadataOf(request *http.Request) (object metav1.PartialObjectMetadata, _ error) {
	data, err := bodyOf(request)
	if err != nil {
		return object, err
	}
	data, isProtobuf := bytes.CutPrefix(data, []byte(protobufPrefix))
	var envelope runtime.Unknown
	if !isProtobuf {
		err = json.Unmarshal(data, &object)
	} else if err = envelope.Unmarshal(data); err == nil {
		err = object.Unmarshal(envelope.Raw)
	}
	return object, err
}
