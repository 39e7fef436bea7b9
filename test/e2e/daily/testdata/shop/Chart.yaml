apiVersion: v2
name: shop
description: An ordinary chart, which knows nothing of Landfall
version: 1.0.0
