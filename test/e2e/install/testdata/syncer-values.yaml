target: "123"
rules: [{apiGroups: [""], resources: [configmaps], verbs: [get]}]
