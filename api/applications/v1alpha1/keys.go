package v1alpha1

import "github.com/flotilla-dev/flotilla/api/instance"

// Annotations that users and tools put on an Application.
const (
	// AnnotationRefresh asks for a comparison: RefreshNormal or RefreshHard. It is removed when that is done.
	AnnotationRefresh = "argocd.argoproj.io/refresh"
	// AnnotationRefreshTimestamp tells one refresh request from the next.
	AnnotationRefreshTimestamp = "argocd.argoproj.io/refresh-timestamp"
	// AnnotationSkipReconcile, when "true", tells controllers to leave the Application alone.
	AnnotationSkipReconcile = "argocd.argoproj.io/skip-reconcile"
	// AnnotationDeletionApproved is the time at which a user confirmed pending prunes and deletions.
	AnnotationDeletionApproved = "argocd.argoproj.io/deletion-approved"
)

// Values of AnnotationRefresh.
const (
	// RefreshNormal resolves revisions again.
	RefreshNormal = "normal"
	// RefreshHard also renders again.
	RefreshHard = "hard"
)

// Annotations on the objects that an Application deploys.
const (
	AnnotationTrackingID        = "argocd.argoproj.io/tracking-id"
	AnnotationInstallationID    = "argocd.argoproj.io/installation-id"
	AnnotationSyncOptions       = "argocd.argoproj.io/sync-options"
	AnnotationCompareOptions    = "argocd.argoproj.io/compare-options"
	AnnotationSyncWave          = "argocd.argoproj.io/sync-wave"
	AnnotationHook              = "argocd.argoproj.io/hook"
	AnnotationHookDeletePolicy  = "argocd.argoproj.io/hook-delete-policy"
	AnnotationIgnoreHealthCheck = "argocd.argoproj.io/ignore-healthcheck"
	// AnnotationWantedBy lists the Applications that declare an object which another one tracks.
	AnnotationWantedBy = "flotilla.dev/wanted-by"
	// AnnotationGeneratedFor is a digest of the chart's release for which the object's passwords, certificates and times were generated.
	AnnotationGeneratedFor = "flotilla.dev/generated-for"
)

// Labels.
const (
	// LabelSecretType marks a Secret as a "cluster", "repository" or "repo-creds".
	LabelSecretType = "argocd.argoproj.io/secret-type"
	// LabelAppSlot is the slot of the Application that deployed an object. It only routes watches.
	LabelAppSlot = "flotilla.dev/app-slot"
	// LabelInstanceID is flotilla.dev/instance-id. Together with AnnotationSkipReconcile, it gives an Application to the fleet with that id.
	LabelInstanceID = instance.Label
)

// Finalizers.
const (
	// FinalizerResources deletes an Application's objects with it. On an AppProject, it holds the project while in use.
	FinalizerResources           = "resources-finalizer.argocd.argoproj.io"
	FinalizerResourcesForeground = FinalizerResources + "/foreground"
	FinalizerResourcesBackground = FinalizerResources + "/background"
	FinalizerPreDelete           = "pre-delete-finalizer.argocd.argoproj.io"
	FinalizerPreDeleteCleanup    = FinalizerPreDelete + "/cleanup"
	FinalizerPostDelete          = "post-delete-finalizer.argocd.argoproj.io"
	FinalizerPostDeleteCleanup   = FinalizerPostDelete + "/cleanup"
	// FinalizerHook holds a hook until its outcome is recorded.
	FinalizerHook = "argocd.argoproj.io/hook-finalizer"
)

// The cluster that the controller itself talks to, which needs no Secret.
const (
	InClusterServer = "https://kubernetes.default.svc"
	InClusterName   = "in-cluster"
)

// DefaultProject is the project of an Application that names none.
const DefaultProject = "default"
