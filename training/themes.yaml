# Each takes a plain s. The last lines sound like trouble, so that a good result may too.
nouns: >-
  invoice parcel tenant vendor album track recipe garden lesson pupil teacher museum exhibit
  voucher coupon contract clause verdict player team league venue concert poster banner
  article chapter author editor podcast episode camera photo folder snapshot volume cluster
  bucket pipeline widget plugin webhook channel comment reaction badge survey candidate
  donor grant budget expense receipt refund loan deposit wallet stock fund lease apartment
  landlord meter tariff turbine pump valve crate pallet harbour vessel cargo cabin trail campsite
  permit visa hotel guest dinner dessert kitchen barrel orchard seed tractor kennel
  stable saddle bicycle helmet locker workout sample reagent trial dataset notebook chart
  label sticker colour fabric pattern jacket lamp carpet mirror piano actor scene script
  statue island river bridge tunnel district street parish planet rocket orbit
  milestone sprint backlog roadmap memo reminder contact lead deal quote discount basket
  subscription pledge petition licence patent trademark shelf novel librarian tutor exam diploma
  weight length width height score rating level grade depth duration nickname heading remark
  incident alert alarm complaint violation dispute defect hazard threat intrusion
  accident leak fraud scam bug blackout lockout theft damage delay
# Words of JSON Schema, and others that are no subject's own.
kept: >-
  type properties required description title items string number integer boolean object array
  enum default format pattern minimum maximum length additional any null const examples true false
  name status count total the and for with from per all
