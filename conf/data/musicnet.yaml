defaults: [_common, _self_]
name: musicnet
root: null  # data/musicnet
test_pieces: 3  # the thesis's; or 10
download: null  # true also downloads into a root that does not exist yet
url: https://zenodo.org/records/5120004/files/musicnet.tar.gz
md5: 844764911fa0d5b97c97da944a057590
