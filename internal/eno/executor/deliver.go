package executor

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/retry"
)

// Deliver puts the outcome that Run left in dir into the Secret named, in place of the input.
func Deliver(ctx context.Context, secrets corev1client.SecretInterface, name, dir string) error {
	key, outcome := readOutcome(dir)
	patch, err := json.Marshal(map[string]map[string][]byte{"data": {InputKey: nil, key: outcome}})
	if err != nil {
		return err
	}
	// This outlasts a restart of the API server; the pod's deadline ends it sooner.
	backoff := wait.Backoff{Duration: time.Second, Steps: 300}
	transient := func(err error) bool {
		return ctx.Err() == nil && !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) && !apierrors.IsInvalid(err)
	}
	return retry.OnError(backoff, transient, func() error {
		_, err := secrets.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	})
}

func readOutcome(dir string) (key string, outcome []byte) {
	key = FailureKey
	outcome, err := readConfined(dir, key)
	if errors.Is(err, fs.ErrNotExist) {
		key = OutputKey
		outcome, err = readConfined(dir, key)
	}
	if err != nil {
		return FailureKey, []byte("the outcome could not be read: " + err.Error())
	}
	return key, outcome
}

// readConfined follows no link out of dir: the synthesizer could write there, and this container has a token.
func readConfined(dir, name string) ([]byte, error) {
	file, err := os.OpenInRoot(dir, name)
	if err != nil {
		return nil, err
	}
	data, err := readAll(file, maxPacked, errors.New("it does not fit into a Secret"))
	return data, errors.Join(err, file.Close())
}
