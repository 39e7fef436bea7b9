package main

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// givePod makes what a probe's controllers would.
func (b *bench) givePod(ctx context.Context, s side, t *tenant) (r running, err error) {
	r = running{tenant: t, cluster: b.cluster.Client}
	home := t.clusterNamespace()
	if s.name == floorName {
		home = floorNamespace(t.cluster)
	}
	if r.copied, err = r.cluster.AppsV1().Deployments(home).Get(ctx, probeName, metav1.GetOptions{}); err != nil {
		return r, err
	}
	ownedBy := func(owner metav1.Object, kind string) metav1.ObjectMeta {
		reference := metav1.NewControllerRef(owner, appsv1.SchemeGroupVersion.WithKind(kind))
		return metav1.ObjectMeta{Name: probeName, Labels: map[string]string{sideLabel: s.name}, OwnerReferences: []metav1.OwnerReference{*reference}}
	}
	spec := r.copied.Spec
	set, err := r.cluster.AppsV1().ReplicaSets(home).Create(ctx, &appsv1.ReplicaSet{
		ObjectMeta: ownedBy(r.copied, "Deployment"), Spec: appsv1.ReplicaSetSpec{Selector: spec.Selector, Template: spec.Template},
	}, metav1.CreateOptions{})
	if err != nil {
		return r, err
	}
	// The cluster admits no pod without its account.
	_, err = r.cluster.CoreV1().ServiceAccounts(home).Create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: probeName}}, metav1.CreateOptions{})
	if err == nil {
		pod := &corev1.Pod{ObjectMeta: ownedBy(set, "ReplicaSet"), Spec: spec.Template.Spec}
		pod.Spec.ServiceAccountName = probeName
		_, err = r.cluster.CoreV1().Pods(home).Create(ctx, pod, metav1.CreateOptions{})
	}
	return r, err
}
