package mutants_test

const live = "controllers/application/internal/live"

// clusterMutants take out what keeps destination clusters, and users' rules, from doing harm.
var clusterMutants = []mutant{
	{"a mirror resumes on any cluster", "shard/follow.go", "ranOut && f.sameCluster(ctx, namespace)", "ranOut", "./shard", "TestAMirrorFindsARebuiltCluster"},
	{"a silent watch is trusted", "shard/follow.go", "time.AfterFunc(maxSilence,", "time.AfterFunc(time.Hour,", "./shard", "TestAMirrorFindsARebuiltCluster"},
	{"a failing watch goes untold", "shard/follow.go", "s.watchErr, again = err, true", "again = true", "./shard", "TestAMirrorSaysThatItCannotWatch"},
	{"one destination takes every worker", live + "/quotas.go", "q.used >= name.limit()", "false", "./" + live, "TestAFullQuota"},
	{"live objects are cached without bound", live + "/pack.go", "s.used.Add(bytes) > s.limit", "s.used.Add(bytes) < 0", "./" + live, "TestTheCacheStaysWithinItsShare"},
	{"what a mirror lacks is absent", live + "/observe.go", "return obj, obj != nil", "return obj, true", "./" + live, "TestAnObjectThatTheCacheLacks"},
	{"a kind that cannot be listed is empty", live + "/observe.go", "failed.Add(kind.GroupKind(), err)", "", "./" + live, "TestAKindThatCannotBeListed"},
	{"an unreadable kind is missing", "internal/argocd/compare/compare.go", "\ts.doubtUnreadable(c)\n", "", "./internal/argocd/compare", "TestAFailedRead"},
	{"a rule's CPU is not measured", "internal/argocd/confine/process.go", "cpu-began > maxCPU", "cpu-began > maxWait", "./internal/argocd/confine", "TestARuleIsStoppedAtItsLimit"},
}
