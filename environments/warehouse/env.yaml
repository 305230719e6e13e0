format_version: 1
description: A warehouse whose shipments draw down the stock on its shelves.
system_prompt: You are a warehouse assistant. Keep replies short.
builtin: true
tools:
  sign_in: {refreshes_credentials: true}
  check_stock: {read_only: true, id_argument: sku, alternative: scan_shelf}
  ship_item: {id_argument: sku, read_back: shipment_history}
  shipment_history: {read_only: true}
  move_item: {id_argument: sku}
  scan_shelf: {read_only: true}
