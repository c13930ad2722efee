package composition

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

// A kubelet runs the synthesis pods of one namespace's Compositions as local processes: the real executor with
// the pod's own arguments and environment, and folders for its volumes. The image "absent" never starts.
// What takes containers, such as the lack of a token, is tested on the real node.
type kubelet struct {
	binary string
	dir    string
	// held passes a pod to a test that is waiting for one, and then takes the word to go on.
	held    chan *corev1.Pod
	resumed chan struct{}

	mu   sync.Mutex
	pods []*corev1.Pod
}

func startKubelet(t *testing.T, namespace string) *kubelet {
	k := &kubelet{binary: bed.Fleet.Binary, dir: t.TempDir(), held: make(chan *corev1.Pod), resumed: make(chan struct{})}
	events, err := bed.Client.Watch(t.Context(), &corev1.PodList{},
		client.InNamespace(synthesisNamespace), client.MatchingLabels{enov1.Prefix + "composition-namespace": namespace})
	testbed.Must(t, err)
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() {
		for event := range events.ResultChan() {
			pod, ok := event.Object.(*corev1.Pod)
			if !ok || event.Type != watch.Added {
				continue
			}
			k.mu.Lock()
			k.pods = append(k.pods, pod)
			k.mu.Unlock()
			running.Go(func() {
				if err := k.run(t.Context(), pod); err != nil && t.Context().Err() == nil {
					t.Logf("pod %s: %v", pod.Name, err) // as when it is superseded
				}
			})
		}
	})
	return k
}

// seen returns every pod so far, in the order of their creation.
func (k *kubelet) seen() []*corev1.Pod {
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.Clone(k.pods)
}

// holdNext waits for the next pod, which does not run until resume is called.
func (k *kubelet) holdNext(t *testing.T) (pod *corev1.Pod, resume func()) {
	t.Helper()
	select {
	case pod = <-k.held:
	case <-time.After(time.Minute):
		t.Fatal("no pod was created")
	}
	return pod, func() { k.resumed <- struct{}{} }
}

func (k *kubelet) run(ctx context.Context, pod *corev1.Pod) error {
	synthesizer, deliver := pod.Spec.InitContainers[1], pod.Spec.Containers[0]
	if synthesizer.Image == "absent" {
		waiting := &corev1.ContainerStateWaiting{Reason: "ErrImagePull", Message: "no such image"}
		pod = pod.DeepCopy()
		pod.Status.InitContainerStatuses = []corev1.ContainerStatus{{Name: synthesizer.Name, State: corev1.ContainerState{Waiting: waiting}}}
		return bed.Client.Status().Update(ctx, pod)
	}
	select {
	case k.held <- pod:
		<-k.resumed
	default:
	}
	for _, volume := range pod.Spec.Volumes {
		if err := k.mount(ctx, pod, volume); err != nil {
			return err
		}
	}
	if err := k.exec(ctx, pod, synthesizer); err != nil {
		return err
	}
	return k.exec(ctx, pod, deliver, "KUBECONFIG="+bed.Kubeconfig)
}

func (k *kubelet) mount(ctx context.Context, pod *corev1.Pod, volume corev1.Volume) error {
	dir := filepath.Join(k.dir, pod.Name, volume.Name)
	if err := os.MkdirAll(dir, 0o700); err != nil || volume.Secret == nil {
		return err
	}
	var secret corev1.Secret
	err := bed.Client.Get(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: volume.Secret.SecretName}, &secret)
	for key, data := range secret.Data {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, key), data, 0o600))
	}
	return err
}

func (k *kubelet) exec(ctx context.Context, pod *corev1.Pod, c corev1.Container, env ...string) error {
	unescape := strings.NewReplacer("$$", "$").Replace
	cmd := exec.CommandContext(ctx, k.binary)
	for _, arg := range c.Args {
		if i := slices.IndexFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool { return m.MountPath == arg }); i >= 0 {
			arg = filepath.Join(k.dir, pod.Name, c.VolumeMounts[i].Name)
		}
		cmd.Args = append(cmd.Args, unescape(arg))
	}
	env = append(env, "PATH="+os.Getenv("PATH"))
	cmd.Env = env
	for _, v := range c.Env {
		cmd.Env = append(cmd.Env, v.Name+"="+unescape(v.Value))
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("container %s: %w: %s", c.Name, err, output)
	}
	return nil
}
