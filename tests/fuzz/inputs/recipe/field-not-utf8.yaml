apiVersion: hosthook/v1
name: n
generated: [{path: /g, field: {k: "ÿ"}}]
