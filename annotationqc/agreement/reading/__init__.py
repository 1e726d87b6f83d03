"""From files to label maps on one grid."""
