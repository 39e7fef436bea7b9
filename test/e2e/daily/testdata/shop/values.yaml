image: example.com/shop:1
greeting: hello
ingress: true
