const NAMES: Record<string, string> = {
  client: "Clients",
  "kube-apiserver": "API server",
  "kube-scheduler": "Scheduler",
  "kube-controller-manager": "Controller manager",
  "cloud-controller-manager": "Cloud controller",
  network: "Pod network",
  etcd: "etcd, as a whole",
};

/** What the picture calls a place. */
export const placeName = (place: string): string => NAMES[place] ?? place;

export const placeSelector = (place: string): string => `#scene [data-place="${CSS.escape(place)}"]`;
