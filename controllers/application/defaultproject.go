package application

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/shard"
)

// createDefaultProject makes an unrestricted project at the start, if there is none of its name. A chart cannot do
// that: most tools that deploy one would write over the project. A create changes nothing that exists, so it needs no gate.
func createDefaultProject(fleet *shard.Fleet, namespace string) error {
	api, err := client.New(fleet.Config(), client.Options{Scheme: fleet.Scheme()})
	if err != nil {
		return err
	}
	project := &v1alpha1.AppProject{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: v1alpha1.DefaultProject},
		Spec: v1alpha1.AppProjectSpec{
			SourceRepos: []string{"*"}, Destinations: []v1alpha1.ApplicationDestination{{Server: "*", Namespace: "*"}},
			ClusterResourceWhitelist: []v1alpha1.ClusterResourceRule{{Group: "*", Kind: "*"}},
		},
	}
	fleet.Go(func(ctx context.Context) {
		_ = wait.PollUntilContextCancel(ctx, 10*time.Second, true, func(ctx context.Context) (bool, error) {
			err := api.Get(ctx, client.ObjectKeyFromObject(project), &v1alpha1.AppProject{})
			if apierrors.IsNotFound(err) {
				err = client.IgnoreAlreadyExists(api.Create(ctx, project))
			}
			if err != nil && ctx.Err() == nil {
				fleet.Logger().Error(err, "cannot create the default project; trying again")
			}
			return err == nil, nil
		})
	})
	return nil
}
